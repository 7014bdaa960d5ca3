/* The lighting challenge: a fixed set of light levels in a secret order, which the palm's brightness must
 * follow. Only the order is judged, so a camera's gamma and a lamp's curve need no calibration. A series of
 * brightnesses follows at most one order, so frames made without knowing it pass once in as many tries as
 * there are orders. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    VG_CHALLENGE_MOST_LEVELS = 14
};

typedef enum {
    VG_CHALLENGE_GRADED,   /* 7 levels from off to full: 5,040 orders */
    VG_CHALLENGE_SWITCHED, /* 7 off and 7 on, for a light that cannot be dimmed: 3,432 orders */
    VG_CHALLENGE_KINDS
} vg_challenge_kind;

typedef struct {
    size_t count;
    float levels[VG_CHALLENGE_MOST_LEVELS]; /* 0..1, one for each frame */
} vg_challenge;

/* From the system's random source. */
vg_challenge vg_challenge_draw(vg_challenge_kind kind);

/* `brightness` is the palm's mean grey level in each frame. */
bool vg_challenge_met(const vg_challenge *challenge, const float *brightness, size_t count);
