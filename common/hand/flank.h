/* Traces the two edges of the palm. */
#pragma once

#include "common/hand/hand.h"
#include "common/hand/pose.h"

/* Fills `flank` with the edge on the left (`side` -1) or right (1) of the palm whose pose and valley axes are
 * given. Where the palm has no edge in view, as at the root of the thumb, the points lie well outside it. */
void vg_flank_trace(vg_view image, vg_axes axes, int side, const vg_pose *pose,
                    vg_point flank[VG_FLANK_POINTS]);
