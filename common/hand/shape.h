/* What the valleys and flanks say about a hand: which one it is, and how broad. */
#pragma once

#include "common/hand/hand.h"

/* Sets hand->side and hand->breadth from the valleys and flanks. `lean` is the mean angle of the three gaps,
 * in radians clockwise from straight up the hand. */
void vg_shape_measure(vg_view frame, float lean, vg_hand *hand);

/* A hand of the usual shape on these valley axes.  */
vg_hand vg_shape_typical(vg_axes axes);

/* From 0, if both flanks run smoothly down from the fingers as a palm's do, to 1 if neither does. */
float vg_shape_doubt(vg_view frame, const vg_hand *hand);
