/* Finds an open hand in a frame, at any angle and of any size. Thread-safe. */
#pragma once

#include "common/hand/advice.h"
#include "common/image/image.h"
#include "common/image/point.h"

enum {

    VG_FLANK_POINTS = 32,
    VG_FLANK_POINTS_PER_SPAN = 16,
};

/* Landmarks, in the frame's pixels. Left and right are as seen with the fingers up. The span, the unit of
 * every length on a hand, is the distance between the outer valleys. */
typedef struct {
    vg_point valleys[3];                 /* between the four fingers, left to right */
    vg_point flanks[2][VG_FLANK_POINTS]; /* the palm's left and right edges, from the fingers to the wrist */
    vg_point breadth[2]; /* the ends of a line across the palm, between the knuckles and the thumb */
    vg_side side;        /* of a palm seen unmirrored: a left hand's thumb is on the left */
    float blur;          /* the width of the sharpest gap's edges, in spans */
    int level;           /* a grey level that parts the hand from its background */
    float confidence;    /* 0 for what only just passes as a hand, 1 for a clear one */
} vg_hand;

/* VG_ADVICE_NONE if *hand was filled, otherwise what would help. */
vg_advice vg_hand_find(vg_view frame, vg_hand *hand);

/* The silhouette of a hand found in this frame, as a closed line of vg_point. The caller unrefs it. */
GArray *vg_hand_outline(vg_view frame, const vg_hand *hand);

/* The origin is midway between the outer valleys, the unit is the span, and y runs to the wrist. */
static inline vg_axes vg_valley_axes(vg_point left, vg_point right) {
    return (vg_axes){vg_point_between(left, right, 0.5f), vg_point_minus(right, left)};
}

static inline vg_axes vg_hand_axes(const vg_hand *hand) {
    return vg_valley_axes(hand->valleys[0], hand->valleys[2]);
}

/* The sign of x on the thumb's side; 0 if the side is unknown. */
static inline float vg_thumb_direction(vg_side side) {
    return side == VG_SIDE_RIGHT ? 1.0f : side == VG_SIDE_LEFT ? -1.0f : 0.0f;
}
