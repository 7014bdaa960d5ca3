/* Notches: the blind ends of narrow inlets in a contour. The valleys between fingers are among them. */
#pragma once

#include "common/image/image.h"
#include "common/image/point.h"

typedef struct {
    vg_point end;
    vg_point outward; /* unit, from the end towards the mouth */
    float polarity;   /* 1 for a dark inlet between bright banks, -1 for the reverse */
    float strength;   /* depth times contrast */
    int level;        /* of the contour that showed it */
    bool fresh;       /* added or moved by the last call */
} vg_notch;

enum {
    VG_MOST_NOTCHES = 96
};

typedef struct {
    vg_notch at[VG_MOST_NOTCHES];
    int count;
} vg_notches;

/* Adds the notches of the contours at `level` whose contrast is at least `faintest`. Of two at one place the
 * stronger stays, and when the list is full the weakest goes. Returns the length of contour searched. */
int vg_notches_add(vg_notches *notches, vg_view image, int level, float faintest);
