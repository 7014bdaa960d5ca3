/* Places the bottom of a valley between two fingers to a fraction of a pixel. */
#pragma once

#include "common/hand/notch.h"

typedef struct {
    vg_point bottom;
    float blur; /* the width of the gap's edges, in spans */
} vg_valley;

/* `rough` is in the frame's pixels, as is `span`, the distance between the hand's outer valleys. The answer
 * comes from the grey levels around it, and not from the level at which the notch was found. */
vg_valley vg_valley_refine(vg_view frame, const vg_notch *rough, float span);
