/* The figures as JSON and as text. */
#pragma once

#include "cli/match_eval/figures.h"

/* "0.476%", or "n/a" for NaN. */
typedef struct {
    char text[16];
} vg_percent;
vg_percent vg_percent_of(double share);

/* What `eval match` prints. The caller frees each. */
json_t *vg_match_figures_json(const vg_match_trials *trials, const GArray *figures);
char *vg_match_figures_text(const vg_match_trials *trials, const GArray *figures);
