/* The three questions that a matcher answers; proto/veingate/v1/matcher.proto says what each means. */
#pragma once

#include "common/template/scorer.h"
#include "services/matcher/library.h"

/* What one request works with. */
typedef struct {
    vg_arena *arena;
    vg_library *library;
    vg_gallery *gallery;
    const vg_scorer *scorer;
} vg_matching;

VG_MUST_USE vg_status vg_match_compare(const vg_matching *with, const PbCompareRequest *in,
                                       PbCompareResponse *out);
VG_MUST_USE vg_status vg_match_search(const vg_matching *with, const PbSearchRequest *in,
                                      PbSearchResponse *out);
VG_MUST_USE vg_status vg_match_vet(const vg_matching *with, const PbVetRequest *in, PbVetResponse *out);
