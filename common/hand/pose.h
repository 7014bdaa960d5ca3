/* Picks, from all the notches, the three that look most like the valleys between four fingers. */
#pragma once

#include "common/hand/notch.h"

typedef struct {
    vg_notch valleys[3]; /* left to right with the fingers up */
    float cost;          /* about 1 for a clear hand; INFINITY before any is found */
} vg_pose;

/* Replaces *best with any cheaper trio that includes a fresh notch. */
void vg_pose_improve(vg_pose *best, const vg_notches *notches, vg_view image);

/* The origin is midway between the outer valleys, the unit is the span between them, and y runs to the wrist.
 */
static inline vg_axes vg_valley_axes(vg_point left, vg_point right) {
    return (vg_axes){vg_point_between(left, right, 0.5f), vg_point_minus(right, left)};
}
