#include "common/image/plane.h"

#include "common/base/simd.h"

#include <math.h>
#include <string.h>

vg_plane vg_plane_new(int width, int height, int margin) {
    vg_plane plane = {.width = width, .height = height, .margin = margin};
    plane.stride = (width + 2 * margin + VG_PLANE_SLACK + 7) / 8 * 8;
    plane.storage = g_new0(float, plane.stride *(height + 2 * margin));
    plane.origin = plane.storage + margin * plane.stride + margin;
    return plane;
}

VG_HOT vg_plane vg_plane_of(vg_view image, int margin) {
    vg_plane plane = vg_plane_new(image.width, image.height, margin);
    for (int y = 0; y < image.height; y++) {
        const uint8_t *restrict from = vg_view_row(image, y);
        float *restrict to = vg_plane_row(&plane, y);
        for (int x = 0; x < image.width; x++)
            to[x] = from[x];
    }
    vg_plane_mirror(&plane);
    return plane;
}

void vg_plane_clear(vg_plane *plane) {
    g_free(plane->storage);
    *plane = (vg_plane){0};
}

void vg_plane_mirror(vg_plane *plane) {
    int right = plane->width - 1, bottom = plane->height - 1, margin = plane->margin;
    for (int y = 0; y <= bottom; y++) {
        float *row = vg_plane_row(plane, y);
        for (int i = 1; i <= margin; i++) {
            row[-i] = row[MIN(i, right)];
            row[right + i] = row[MAX(right - i, 0)];
        }
    }
    size_t size = (size_t)(plane->width + 2 * margin) * sizeof(float);
    for (int i = 1; i <= margin; i++) {
        memcpy(vg_plane_row(plane, -i) - margin, vg_plane_row(plane, MIN(i, bottom)) - margin, size);
        memcpy(vg_plane_row(plane, bottom + i) - margin, vg_plane_row(plane, MAX(bottom - i, 0)) - margin,
               size);
    }
}

/* One direction of a blur: neighbours are `step` values apart, and weights[0] is the centre's. */
VG_HOT static void smooth(const vg_plane *source, ptrdiff_t step, const float *weights, int reach,
                          vg_plane *target) {
    int width = source->width;
    for (int y = 0; y < source->height; y++) {
        const float *restrict from = vg_plane_row(source, y);
        float *restrict to = vg_plane_row(target, y);
        for (int x = 0; x < width; x++)
            to[x] = weights[0] * from[x];
        for (int i = 1; i <= reach; i++)
            for (int x = 0; x < width; x++)
                to[x] += weights[i] * (from[x - i * step] + from[x + i * step]);
    }
    vg_plane_mirror(target);
}

void vg_plane_blur(vg_plane *plane, float sigma) {
    int reach = MIN(plane->margin, (int)ceilf(3 * sigma));
    if (reach < 1)
        return;
    g_autofree float *weights = g_new(float, reach + 1);
    float total = -1;
    for (int i = 0; i <= reach; i++)
        total += 2 * (weights[i] = expf(-i * i / (2 * sigma * sigma)));
    for (int i = 0; i <= reach; i++)
        weights[i] /= total;
    g_auto(vg_plane) across = vg_plane_new(plane->width, plane->height, plane->margin);
    vg_plane_mirror(plane);
    smooth(plane, 1, weights, reach, &across);
    smooth(&across, across.stride, weights, reach, plane);
}

VG_HOT vg_image vg_plane_to_image(const vg_plane *plane) {
    vg_image image = vg_image_new(plane->width, plane->height);
    for (int y = 0; y < image.height; y++) {
        const float *restrict from = vg_plane_row(plane, y);
        uint8_t *restrict to = image.pixels + (size_t)y * image.width;
        for (int x = 0; x < image.width; x++)
            to[x] = (uint8_t)(int)CLAMP(from[x] + 0.5f, 0.0f, 255.0f);
    }
    return image;
}
