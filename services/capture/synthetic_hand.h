/* Seeded synthetic near-infrared hands, as a camera facing the palm sees them. Thread-safe. */
#pragma once

#include "common/hand/advice.h"
#include "services/capture/synthetic/canvas.h"

typedef struct {
    uint64_t identity; /* with the side, fixes the outline, the veins and the skin */
    uint64_t capture;  /* picks the pose, the light and the noise */
    vg_side side;      /* fingers up, a left thumb is on the left; unknown draws a right hand */
    int width, height; /* a size that vg_image_check_size accepts; 0 for 640x480 */

    /* Overrides, applied on top of what `capture` picks. Zero changes nothing. */
    bool steady;              /* start from the upright, centred pose instead of the capture's */
    bool absent;              /* no hand: only the background */
    float rotation;           /* degrees clockwise */
    float scale;              /* factor on the hand's size, which is about 0.85 of the shorter side */
    float offset_x, offset_y; /* fractions of the width and the height, rightwards and downwards */
    float spread;             /* replaces the capture's: -1 closes the fingers, 1 spreads them wide */
    float exposure;           /* factor on all light; the palm saturates near 1.7 */
    float blur;               /* defocus, as a standard deviation in millimetres on the palm */
    float dimming;            /* the lamps' level is 1 - dimming */
    float room_light;         /* 1 lights the palm as strongly as the lamps do, and the background too */
    uint32_t moment;          /* picks other noise, for another frame of the same capture */
} vg_hand_scene;

/* The same scene always gives the same frame. The caller clears it. */
vg_image vg_hand_draw(const vg_hand_scene *scene);

/* The same for a series of frames that differ only in light, offset and moment. The first call paints the
 * hand on `hand`, which is all zero, and the rest use it again. The caller clears it. */
vg_image vg_hand_film(const vg_hand_scene *scene, vg_canvas *hand);
