/* Running one branch of the network: from an image to the square roots of its histograms. */
#pragma once

#include "common/image/plane.h"
#include "services/liveness/foreground.h"

/* An image, and the part of it that counts. */
typedef struct {
    vg_view image;
    vg_foreground foreground;
} vg_specimen;

/* The map that the branch's first stage filters. The caller clears it. */
vg_plane vg_branch_input(const vg_branch *branch, vg_view image);

/* Writes vg_branch_bins values for each cell in turn, stage by stage. A cell's values have unit length, so
 * distances between them are Hellinger's, and do not depend on the image's size. */
void vg_branch_describe(const vg_branch *branch, const float *parameters, const vg_specimen *specimen,
                        float *features);
