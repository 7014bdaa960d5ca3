/* The plane of the hand, on which its outline and skin are painted before a camera looks at it.
 *
 * Lengths are millimetres on a right hand of average size. The origin is the middle of the palm, x grows
 * towards the thumb and y towards the fingertips. */
#pragma once

#include "common/base/random.h"
#include "common/image/plane.h"

enum {
    VG_CANVAS_LEFT = -92,
    VG_CANVAS_RIGHT = 118,
    VG_CANVAS_BOTTOM = -92,
    VG_CANVAS_TOP = 142,
};

typedef struct {
    float x, y;
} vg_spot;

/* Headings are radians from the fingers' direction towards the thumb's. */
static inline vg_spot vg_spot_step(vg_spot from, float heading, float length) {
    return (vg_spot){from.x + length * sinf(heading), from.y + length * cosf(heading)};
}

typedef struct {
    vg_plane plane; /* its first row is the bottom one */
    float pitch;    /* millimetres between cells */
} vg_canvas;

/* All zero, with a margin of cells for a blur. Declare it as `g_auto(vg_canvas)`. */
vg_canvas vg_canvas_new(float pitch, int margin);
void vg_canvas_clear(vg_canvas *canvas);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_canvas, vg_canvas_clear)

/* Adds a bell of this peak and standard deviation. */
void vg_canvas_dab(vg_canvas *canvas, vg_spot centre, float sigma, float peak);

/* Adds a line whose cross-section is such a bell. Lines that meet end to end join without a seam. */
void vg_canvas_line(vg_canvas *canvas, vg_spot from, vg_spot to, float sigma, float peak);

/* Adds smooth noise with blotches about `grain` across. The pattern does not depend on the pitch. */
void vg_canvas_mottle(vg_canvas *canvas, vg_random *random, float grain, float deviation);
