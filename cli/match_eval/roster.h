/* The templates of a set of palms, enrolled and probing, and a search among them as the matcher does it. */
#pragma once

#include "cli/palm_set/palm_set.h"
#include "common/base/parallel.h"
#include "common/hand/advice.h"
#include "common/template/scorer.h"
#include "common/template/threshold.h"
#include "services/matcher/index.h"

typedef struct {
    uint32_t palm;
    bool enrol;
    vg_advice advice;
    GBytes *template_bytes; /* NULL under advice */
} vg_roster_capture;

/* The first VG_PALM_MAX_TEMPLATES that were acquired. The templates are the captures' own. */
typedef struct {
    size_t count;
    GBytes *templates[VG_PALM_MAX_TEMPLATES];
    size_t captures[VG_PALM_MAX_TEMPLATES];
    int8_t *vectors; /* one after another */
} vg_roster_palm;

typedef struct {
    vg_scorer *scorer;
    vg_roster_capture *captures; /* those to enrol first, as in the set */
    const vg_roster_capture *probes;
    vg_roster_palm *palms; /* a probe's palm is past these if it had no image to enrol */
    size_t capture_count, probe_count, palm_count;
    vg_index *index; /* of the palms with a template, by their number */
} vg_roster;

/* Reads a set, which must have something to enrol and a probe. The caller clears *roster, even on failure. */
VG_MUST_USE vg_status vg_roster_read(const vg_palm_set *set, bool ready_cut, vg_model *model,
                                     const vg_progress *progress, vg_roster *roster);

/* The same from synthetic hands, with three enrolled captures and a probe of each. */
VG_MUST_USE vg_status vg_roster_draw(uint64_t first_identity, size_t palms, vg_model *model,
                                     const vg_progress *progress, vg_roster *roster);

void vg_roster_clear(vg_roster *roster);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_roster, vg_roster_clear)

typedef struct {
    const vg_index *index;
    const vg_scan_query *query;
    uint64_t left_out; /* a palm to pass over, or UINT64_MAX */
    double false_positive_rate;
    double (*score)(void *context, uint64_t palm);
    void *context;
    size_t shortlist; /* 0 for the matcher's own length */
} vg_search_request;

typedef struct {
    uint64_t best; /* UINT64_MAX if nobody was searched */
    vg_search_verdict verdict;
} vg_search_answer;

/* Scans, scores the shortlist and judges. Each palm counts as a person of its own. */
vg_search_answer vg_roster_search(const vg_search_request *request, size_t palms_searched);
