/* Shrinking, and cutting turned and scaled pieces out of an image. */
#pragma once

#include "common/base/simd.h"
#include "common/image/image.h"
#include "common/image/point.h"

/* The mean of each whole block of factor x factor pixels. The factor is at most 256 and the shorter side. */
vg_image vg_image_shrink(vg_view source, int factor);

/* The factor that leaves about this many pixels. */
static inline int vg_shrink_factor(vg_view source, int pixels) {
    return MAX(1, (int)lroundf(sqrtf((float)source.width * source.height / pixels)));
}

static inline vg_point vg_point_shrunk(vg_point point, int factor) {
    return (vg_point){(point.x + 0.5f) / factor - 0.5f, (point.y + 0.5f) / factor - 0.5f};
}

/* Where a point of a shrunken image lies in its source. */
static inline vg_point vg_point_unshrunk(vg_point point, int factor) {
    return (vg_point){(point.x + 0.5f) * factor - 0.5f, (point.y + 0.5f) * factor - 0.5f};
}

static inline bool vg_view_holds(vg_view view, vg_point point) {
    return point.x >= -0.5f && point.y >= -0.5f && point.x <= view.width - 0.5f &&
           point.y <= view.height - 0.5f;
}

/* Into 0..most. Not-a-number becomes 0. */
VG_INLINE float vg_confine(float value, float most) {
    value = value > 0 ? value : 0;
    return value < most ? value : most;
}

/* Bilinear. Beyond the image, its edge carries on. */
static inline float vg_view_sample(vg_view view, vg_point point) {
    float x = vg_confine(point.x, view.width - 1), y = vg_confine(point.y, view.height - 1);
    int left = (int)x, top = (int)y, right = MIN(left + 1, view.width - 1);
    const uint8_t *above = vg_view_row(view, top), *below = vg_view_row(view, MIN(top + 1, view.height - 1));
    float upper = above[left] + (x - left) * (above[right] - above[left]);
    float lower = below[left] + (x - left) * (below[right] - below[left]);
    return upper + (y - top) * (lower - upper);
}

/* The pixels that cover (0, 0) to (width - 1, height - 1) of `axes` and `border` more, clipped to the image
 * but never empty. */
typedef struct {
    int x, y, width, height;
} vg_box;
vg_box vg_view_bounds(vg_view view, vg_axes axes, int width, int height, int border);

static inline vg_view vg_view_part(vg_view view, vg_box box) {
    return (vg_view){vg_view_row(view, box.y) + box.x, box.width, box.height, view.stride};
}

/* Fills the packed rows of `pixels` so that pixel (x, y) shows the source at (x, y) of `axes`, averaged over
 * about its own area. Beyond the source, its edge carries on. */
void vg_image_warp(vg_view source, vg_axes axes, int width, int height, uint8_t *pixels);

/* The same with no averaging: each pixel is one bilinear sample. */
void vg_image_interpolate(vg_view source, vg_axes axes, int width, int height, uint8_t *pixels);
