/* From a whole frame to the palm's ROI and quality, or to advice for another try. All of it is thread-safe.
 */
#pragma once

#include "common/hand/hand.h"
#include "common/image/roi.h"

typedef enum {
    VG_ROI_DEFAULT,
    VG_ROI_PAPER, /* the SDSPCA-NPE paper's scan line and square */
} vg_roi_method;

typedef struct {
    vg_advice advice; /* VG_ADVICE_NONE when the rest is valid; otherwise the ROI is all 0 */
    vg_side side;
    float quality; /* 0..1 */
    vg_roi roi;
    vg_roi_method method;
    bool located;  /* `hand` and `place` are valid, as they may be under advice too */
    vg_hand hand;  /* in the frame's pixels */
    vg_axes place; /* the ROI's pixel coordinates, laid over the frame */
} vg_palm;

void vg_palm_find(vg_view frame, vg_roi_method method, vg_palm *palm);

/* The ROI's corners in the frame, clockwise from its top left. The palm is `located`. */
void vg_palm_corners(const vg_palm *palm, vg_point corners[4]);

/* Brings a ready-cut ROI of any size to the standard one. Gives advice if it is blank, flat or saturated. */
vg_advice vg_roi_from_image(vg_view image, vg_roi *roi);

/* For liveness: the ROI's bounding box cut from the frame, never resampled. Pixels outside the ROI or off the
 * hand are 0, and all others at least 1. The palm was found in this frame, without advice. The caller clears
 * the result. */
vg_image vg_palm_texture(vg_view frame, const vg_palm *palm);
