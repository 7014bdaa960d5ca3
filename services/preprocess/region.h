/* Where the ROI lies on a hand, and its pixels. */
#pragma once

#include "services/preprocess/palm.h"

/* The ROI's pixel coordinates, laid over the image that the landmarks are in. */
vg_axes vg_region_place(const vg_hand *hand, vg_roi_method method);

/* Like vg_image_warp, but pixels beyond the image are 0 and all others at least 1. */
void vg_region_sample(vg_view image, vg_axes place, int side, uint8_t *pixels);

/* Zeroes the pixels of the ROI at `place` that lie beyond the palm's edges, or in their shadow. */
void vg_region_mask(const vg_hand *hand, vg_axes place, vg_roi *roi);

/* The paper's grey normalisation: spreads the palm's pixels over 1..255. */
void vg_region_stretch(vg_roi *roi);
