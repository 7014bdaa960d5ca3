/* The picture that `veingate inspect` writes. */
#pragma once

#include "services/preprocess/palm.h"

/* A PNG of the frame with whatever was found in it drawn on top, and the enlarged ROI beside it if there is
 * one. The caller unrefs it. */
GBytes *vg_inspection_picture(vg_view frame, const vg_palm *palm);
