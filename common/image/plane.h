/* Grey images in floating point, with a margin so that filters need no special case at the edges. */
#pragma once

#include "common/image/image.h"

enum {
    VG_PLANE_SLACK = 16 /* A row may be read and written this far past its margin, for whole vectors. */
};

/* Owns its values. Declare it as `g_auto(vg_plane) plane = {0};`. */
typedef struct {
    float *origin, *storage;
    int width, height, margin;
    ptrdiff_t stride;
} vg_plane;

/* All zeros. */
vg_plane vg_plane_new(int width, int height, int margin);
/* The image's pixels, mirrored into the margin. */
vg_plane vg_plane_of(vg_view image, int margin);
void vg_plane_clear(vg_plane *plane);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_plane, vg_plane_clear)

/* Both y and the index into the row may reach into the margin. */
static inline float *vg_plane_row(const vg_plane *plane, int y) {
    return plane->origin + y * plane->stride;
}

/* Fills the margin by reflection about the edge pixels: c b | a b c. */
void vg_plane_mirror(vg_plane *plane);

/* A Gaussian blur in place, cut off at three sigmas or at the margin. */
void vg_plane_blur(vg_plane *plane, float sigma);

/* Rounds to 0..255. The caller clears the result. */
vg_image vg_plane_to_image(const vg_plane *plane);
