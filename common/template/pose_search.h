/* The coarse half of a comparison: the shift, turn and zoom that best lay one vein code on another. */
#pragma once

#include "common/template/vein_code.h"

enum {
    VG_SEARCH_CHANNELS = 2, /* cos 2t and sin 2t, which change least when the hand turns */
    VG_SEARCH_MARGIN = 8,
    VG_SEARCH_SIDE = VG_CODE_SIDE + 2 * VG_SEARCH_MARGIN,
};

/* A probe's code, laid out for the search. */
typedef struct {
    int16_t planes[VG_SEARCH_CHANNELS][VG_SEARCH_SIDE][VG_SEARCH_SIDE];
    int32_t energy;
} vg_search_planes;

/* The enrolled cell at p, from the centre, lies at p + (x, y) + zoom p + turn (-p.y, p.x) in the probe. */
typedef struct {
    float x, y, turn, zoom;
    float correlation; /* of the whole codes in this pose */
} vg_coarse_pose;

void vg_search_planes_fill(const vg_vein_code *probe, vg_search_planes *planes);

vg_coarse_pose vg_search_pose(const vg_search_planes *probe, const vg_vein_code *enrolled);
