/* Why a capture should be tried again, in words that the person at the door can follow. */
#pragma once

/* Numbered as veingate.v1.Advice. */
typedef enum {
    VG_ADVICE_NONE = 0,
    VG_ADVICE_NO_HAND = 1,
    VG_ADVICE_TOO_FAR = 2,
    VG_ADVICE_TOO_CLOSE = 3,
    VG_ADVICE_OFF_CENTRE = 4,
    VG_ADVICE_SPREAD_FINGERS = 5,
    VG_ADVICE_BLURRED = 6,
    VG_ADVICE_TOO_DARK = 7,
    VG_ADVICE_TOO_BRIGHT = 8,
    VG_ADVICE_NO_PATTERN = 9,
    VG_ADVICE_REMOVE_HAND = 10,
} vg_advice;

/* Numbered as veingate.v1.Hand. */
typedef enum {
    VG_SIDE_UNKNOWN = 0,
    VG_SIDE_LEFT = 1,
    VG_SIDE_RIGHT = 2,
} vg_side;

const char *vg_advice_name(vg_advice advice); /* "too_far" */
const char *vg_advice_text(vg_advice advice); /* "the hand is too far away: bring it closer" */
const char *vg_side_name(vg_side side);       /* "left", "right" or "unknown" */
