/* Whether a palm is worth matching, and how good it is. docs/roi.md lists the rules. */
#pragma once

#include "services/preprocess/palm.h"

/* Advice if the ROI is too dark, burnt out or flat. */
vg_advice vg_roi_judge(const vg_roi *roi);

/* Sets the advice and quality of a palm whose ROI has been cut from this frame. */
void vg_palm_judge(vg_view frame, vg_palm *palm);
