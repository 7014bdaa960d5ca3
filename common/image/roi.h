/* The region of interest: the square of the palm that features are taken from. */
#pragma once

#include "common/image/image.h"

enum {
    VG_ROI_SIDE = 128
};

/* Fingers point up, and the image is never mirrored. A pixel of 0 is not palm (background, or out of the
 * frame); every real pixel is at least 1. */
typedef struct {
    uint8_t pixels[VG_ROI_SIDE * VG_ROI_SIDE];
} vg_roi;

static inline vg_view vg_roi_view(const vg_roi *roi) {
    return (vg_view){roi->pixels, VG_ROI_SIDE, VG_ROI_SIDE, VG_ROI_SIDE};
}
