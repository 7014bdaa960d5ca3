/* Every probe of a set against every enrolled palm, and each probe's two searches. */
#pragma once

#include "cli/match_eval/roster.h"

typedef struct {
    double false_match_rate, false_positive_rate;
} vg_target_rates;

typedef struct {
    vg_search_answer whole; /* of the whole gallery */
    vg_search_answer open;  /* with the probe's own palm left out */
} vg_probe_searches;

typedef struct {
    vg_palm_set set;
    vg_roster roster;
    bool ready_cut;
    vg_match_preset preset;
    vg_target_rates targets;
    /* A row of roster.palm_count for each probe; -INFINITY where either side was not acquired. */
    double *scores;
    double *vector_scores; /* by the scan vector alone, as the shortlist is ordered */
    vg_probe_searches *searches;
} vg_match_trials;

/* The caller has filled in the set, ready_cut and the targets, and clears the trials even after a failure. */
VG_MUST_USE vg_status vg_match_trials_run(vg_match_trials *trials, vg_model *model,
                                          const vg_progress *progress);
void vg_match_trials_clear(vg_match_trials *trials);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_match_trials, vg_match_trials_clear)

static inline const char *vg_match_trials_probe_path(const vg_match_trials *trials, size_t probe) {
    return vg_palm_set_image(&trials->set, trials->roster.capture_count - trials->roster.probe_count + probe)
        ->path;
}

/* Writes the columns probe, palm, score and accepted, with a row for each probe and palm. */
VG_MUST_USE vg_status vg_match_trials_write_csv(const vg_match_trials *trials, const char *path);
