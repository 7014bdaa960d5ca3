/* Telling a palm from what is not one. Two blank, striped or chequered images are alike, and would match each
 * other, so none may become a template. Each limit leaves room beyond the most extreme real palm seen. */
#pragma once

#include "common/image/plane.h"
#include "common/template/vein_code.h"

/* False for a flat or evenly shaded image, for noise, compression blocks and broad stripes. `image` holds the
 * logarithms of the halved ROI; `seen` is 1 or 0. */
bool vg_has_relief(const vg_plane *image, const vg_plane *seen);

/* False for stripes, checks, rings and the like. `flow` is the share of the lines' energy that lay in their
 * local mean direction. */
bool vg_is_irregular(const vg_vein_code *code, float flow);
