/* Traces the two edges of the palm. */
#pragma once

#include "common/hand/hand.h"

/* Fills `flank` with the edge on the left (`side` -1) or right (1) of the palm whose valley axes are given.
 * Where the palm has no edge in view, as at the root of the thumb, the line keeps well outside it. `polarity`
 * is 1 for a hand brighter than its background, down to -1 for one darker. */
void vg_flank_trace(vg_view image, vg_axes axes, int side, float polarity, vg_point flank[VG_FLANK_POINTS]);
