/* Finds an open hand in a frame, at any angle and of any size. Thread-safe. */
#pragma once

#include "common/hand/advice.h"
#include "common/image/image.h"
#include "common/image/point.h"

enum {
    VG_FLANK_POINTS = 32
};

/* Landmarks, in the frame's pixels. Left and right are as seen with the fingers up. */
typedef struct {
    vg_point valleys[3];                 /* between the four fingers, left to right */
    vg_point flanks[2][VG_FLANK_POINTS]; /* the palm's left and right edges, from the fingers to the wrist */
    vg_side side;                        /* of a palm seen unmirrored: a left hand's thumb is on the left */
    int level;                           /* a grey level that parts the hand from its background */
    float cost;
    vg_point outward[3];
} vg_hand;

/* VG_ADVICE_NONE if *hand was filled, otherwise what would help. */
vg_advice vg_hand_find(vg_view frame, vg_hand *hand);
