/* Picks, from all the notches, the three that look most like the valleys between four fingers. */
#pragma once

#include "common/hand/notch.h"

typedef struct {
    vg_notch valleys[3]; /* left to right with the fingers up */
    float contrast;      /* grey levels between the fingers and their gaps */
    float cost;          /* about 1 for a clear hand; INFINITY before any is found */
} vg_pose;

#define VG_POSE_PLAUSIBLE 5.5f /* a trio that costs more is no hand */

/* Replaces *best with any plausible and cheaper trio that includes a fresh notch. */
void vg_pose_improve(vg_pose *best, const vg_notches *notches, vg_view image);

/* Radians clockwise from straight up the hand whose valley axes are given. */
float vg_notch_lean(vg_axes axes, const vg_notch *notch);
