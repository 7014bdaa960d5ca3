/* From an ROI to its vein code. */
#pragma once

#include "common/image/roi.h"
#include "common/template/vein_code.h"

/* Fills the code, and says whether the ROI shows a palm's pattern. A blank, flat, saturated, noisy or
 * striped one does not. */
bool vg_vein_code_of(const vg_roi *roi, vg_vein_code *code);
