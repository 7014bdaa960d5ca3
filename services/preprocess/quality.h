/* Whether an ROI is worth matching, and how good it is. */
#pragma once

#include "common/hand/advice.h"
#include "common/image/roi.h"

/* Advice if the ROI is too dark, burnt out or flat; otherwise *quality is set, from 0 to 1. */
vg_advice vg_roi_judge(const vg_roi *roi, float *quality);
