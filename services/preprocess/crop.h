/* The crop: what a sample keeps of its frame for ever. It is wider than the ROI and carries its landmarks, so
 * that a later ROI can be cut from it without anyone enrolling again. docs/roi.md gives the layout. */
#pragma once

#include "services/preprocess/palm.h"

/* The palm was found in this frame, without advice. The caller unrefs the result, which is under 64 KB. */
GBytes *vg_crop_pack(vg_view frame, const vg_palm *palm);

/* Cuts the ROI that vg_palm_find would cut today. Trusts nothing in the crop. */
VG_MUST_USE vg_status vg_crop_to_roi(const void *crop, size_t size, vg_roi *roi);
