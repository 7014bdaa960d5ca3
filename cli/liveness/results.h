/* An evaluation's figures as JSON and as text, and the rows that a report shares with them. */
#pragma once

#include "cli/liveness/figures.h"

#define VG_SIMULATED_CAVEAT                                                                                  \
    "Some or all of these attacks are simulated: their figures say nothing about real ones."

enum {
    VG_HEADLINES = 5
};

typedef struct {
    const char *key, *label;
    vg_estimate estimate;
} vg_headline;

vg_headline vg_headline_at(const vg_liveness_figures *figures, int index);

/* The live class, all attacks, then each kind, then NULL. */
const vg_class_figures *vg_class_at(const vg_liveness_figures *figures, guint index);

typedef struct {
    char rate[16], interval[32];
} vg_estimate_words;

vg_estimate_words vg_estimate_in_words(vg_estimate estimate);
bool vg_was_trained_on(const vg_model *model, const char *kind);

/* The caller releases each result. */
json_t *vg_liveness_json(const vg_liveness_figures *figures, const vg_model *model);
char *vg_liveness_text(const vg_liveness_figures *figures);
