/* Comparing two vein codes: a search for the pose, then an elastic fit. */
#pragma once

#include "common/template/pose_search.h"

/* A probe's code, prepared once for any number of comparisons. */
typedef struct {
    vg_search_planes planes;
    vg_cell cells[VG_CODE_SIDE + 2][VG_CODE_SIDE + 2]; /* inside a border of unseen cells */
    float seen[VG_CODE_SIDE + 2][VG_CODE_SIDE + 2];    /* 1 or 0 */
    float redundancy;
} vg_aligner;

void vg_aligner_prepare(vg_aligner *aligner, const vg_vein_code *probe);

/* The evidence that the codes are of one palm: their correlation once aligned, times the square root of the
 * number of independent cells that both show. Chance gives it much the same spread for any camera, any
 * sharpness and any overlap, which is what lets one threshold serve them all. */
float vg_aligned_evidence(const vg_aligner *probe, const vg_vein_code *enrolled);
