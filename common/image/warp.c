#include "common/image/warp.h"

#include <string.h>

enum {
    LARGEST_FACTOR = 256, /* a column of this many pixels still sums within 16 bits */
    RUN = 64,             /* pixels warped at a time */
};

VG_INLINE void average_columns(const uint16_t *restrict sums, int factor, int width, uint8_t *restrict out) {
    float share = 1.0f / (float)(factor * factor);
    for (int x = 0; x < width; x++) {
        int sum = 0;
        for (int i = 0; i < factor; i++)
            sum += sums[x * factor + i];
        out[x] = (uint8_t)(int)((float)sum * share + 0.5f);
    }
}

VG_HOT static void shrink_row(vg_view source, int factor, int y, uint16_t *restrict sums, int width,
                              uint8_t *restrict out) {
    int columns = width * factor;
    memset(sums, 0, columns * sizeof *sums);
    for (int i = 0; i < factor; i++) {
        const uint8_t *restrict row = vg_view_row(source, y * factor + i);
        for (int x = 0; x < columns; x++)
            sums[x] += row[x];
    }
    /* A constant factor lets the compiler vectorise across blocks, which pays while they are narrow. */
    if (factor == 2)
        average_columns(sums, 2, width, out);
    else if (factor == 3)
        average_columns(sums, 3, width, out);
    else if (factor == 4)
        average_columns(sums, 4, width, out);
    else
        average_columns(sums, factor, width, out);
}

vg_image vg_image_shrink(vg_view source, int factor) {
    if (factor == 1)
        return vg_image_copy(source);
    vg_image small = vg_image_new(source.width / factor, source.height / factor);
    g_autofree uint16_t *sums = g_new(uint16_t, source.width);
    for (int y = 0; y < small.height; y++)
        shrink_row(source, factor, y, sums, small.width, small.pixels + y * small.width);
    return small;
}

vg_box vg_view_bounds(vg_view view, vg_axes axes, int width, int height, int border) {
    vg_point low = axes.origin, high = axes.origin;
    for (int corner = 1; corner < 4; corner++) {
        vg_point at = vg_axes_to_image(axes, corner & 1 ? width - 1 : 0, corner & 2 ? height - 1 : 0);
        low = (vg_point){MIN(low.x, at.x), MIN(low.y, at.y)};
        high = (vg_point){MAX(high.x, at.x), MAX(high.y, at.y)};
    }
    int left = (int)vg_confine(low.x - border, view.width - 1),
        top = (int)vg_confine(low.y - border, view.height - 1);
    int right = (int)vg_confine(high.x + border + 1, view.width - 1);
    int bottom = (int)vg_confine(high.y + border + 1, view.height - 1);
    return (vg_box){left, top, right - left + 1, bottom - top + 1};
}

/* Only fetching the pixels cannot be vectorised, so it has a loop to itself. The source is at least 2 x 2. */
VG_HOT static void warp_run(vg_view source, vg_point start, vg_point step, int count, uint8_t *restrict out) {
    int columns[RUN], rows[RUN];
    float rightward[RUN], downward[RUN];
    uint16_t above[RUN], below[RUN];
    for (int i = 0; i < count; i++) {
        float x = vg_confine(start.x + i * step.x, source.width - 1);
        float y = vg_confine(start.y + i * step.y, source.height - 1);
        columns[i] = MIN((int)x, source.width - 2);
        rows[i] = MIN((int)y, source.height - 2);
        rightward[i] = x - columns[i];
        downward[i] = y - rows[i];
    }
    for (int i = 0; i < count; i++) {
        const uint8_t *at = vg_view_row(source, rows[i]) + columns[i];
        above[i] = (uint16_t)(at[0] | at[1] << 8);
        below[i] = (uint16_t)(at[source.stride] | at[source.stride + 1] << 8);
    }
    for (int i = 0; i < count; i++) {
        float upper = (above[i] & 255) + rightward[i] * ((above[i] >> 8) - (above[i] & 255));
        float lower = (below[i] & 255) + rightward[i] * ((below[i] >> 8) - (below[i] & 255));
        out[i] = (uint8_t)(int)(upper + downward[i] * (lower - upper) + 0.5f);
    }
}

void vg_image_interpolate(vg_view source, vg_axes axes, int width, int height, uint8_t *pixels) {
    bool is_line = source.width < 2 || source.height < 2;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x += is_line ? 1 : RUN) {
            vg_point start = vg_axes_to_image(axes, x, y);
            if (is_line)
                pixels[y * width + x] = (uint8_t)(vg_view_sample(source, start) + 0.5f);
            else
                warp_run(source, start, axes.across, MIN(RUN, width - x), pixels + y * width + x);
        }
}

void vg_image_warp(vg_view source, vg_axes axes, int width, int height, uint8_t *pixels) {
    int factor = (int)vg_confine(vg_point_length(axes.across) + 0.5f, LARGEST_FACTOR);
    vg_box box = vg_view_bounds(source, axes, width, height, 2 * factor);
    if (factor < 2 || MIN(box.width, box.height) < factor) {
        vg_image_interpolate(source, axes, width, height, pixels);
        return;
    }
    /* Blocks start at multiples of the factor, so that overlapping pieces agree where they overlap. */
    int left = box.x - box.x % factor, top = box.y - box.y % factor;
    box = (vg_box){left, top, box.x + box.width - left, box.y + box.height - top};
    g_auto(vg_image) small = vg_image_shrink(vg_view_part(source, box), factor);
    vg_point origin = vg_point_shrunk(vg_point_minus(axes.origin, (vg_point){left, top}), factor);
    vg_axes shrunk = {origin, vg_point_times(axes.across, 1.0f / factor)};
    vg_image_interpolate(vg_image_view(&small), shrunk, width, height, pixels);
}
