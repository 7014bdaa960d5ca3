/* Shrinking, and cutting turned and scaled pieces out of an image. */
#pragma once

#include "common/image/image.h"
#include "common/image/point.h"

/* The mean of each whole block of factor x factor pixels. The factor is at most 256 and the shorter side. */
vg_image vg_image_shrink(vg_view source, int factor);

/* Where a point of a shrunken image lies in its source. */
static inline vg_point vg_point_unshrunk(vg_point point, int factor) {
    return (vg_point){(point.x + 0.5f) * factor - 0.5f, (point.y + 0.5f) * factor - 0.5f};
}

static inline bool vg_view_holds(vg_view view, vg_point point) {
    return point.x >= -0.5f && point.y >= -0.5f && point.x <= view.width - 0.5f &&
           point.y <= view.height - 0.5f;
}

/* Bilinear. Beyond the image, its edge carries on. */
float vg_view_sample(vg_view view, vg_point point);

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
