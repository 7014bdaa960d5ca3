/* The shape of a hand: tapered limbs with round ends, blended where they meet. */
#pragma once

#include "services/capture/synthetic/canvas.h"

typedef struct {
    vg_spot root;
    float heading, length, root_radius, tip_radius;
} vg_limb;

enum {
    VG_PALM_LIMBS = 5, /* three along the palm, the ball of the thumb and the forearm */
    VG_DIGITS = 5,     /* from the little finger to the thumb */
};

typedef struct {
    vg_limb palm[VG_PALM_LIMBS], digits[VG_DIGITS];
} vg_outline;

/* `person` fixes the proportions. `pose` moves each digit a little about `spread`, which is -1 to 1. */
vg_outline vg_outline_new(vg_random *person, vg_random *pose, float spread);

/* Replaces each cell's absorbance with the light that it returns: about 1 on the palm, less where the skin
 * curves away, and 0 off the hand. */
void vg_outline_shade(const vg_outline *outline, vg_canvas *canvas);
