/* The error rates of ISO/IEC 30107-3, from the trials that were judged. Rates are shares, not percentages. */
#pragma once

#include "cli/liveness/trials.h"
#include "cli/report/interval.h"
#include "cli/report/scores.h"

typedef struct {
    double rate;
    vg_interval interval;
} vg_estimate;

/* The live presentations, all attacks, or those of one kind. */
typedef struct {
    const char *name;
    bool simulated;
    vg_estimate error; /* its rate is NaN if none was judged */
    size_t errors, judged, unjudged, groups;
    double *log_odds; /* of those judged, in rising order */
} vg_class_figures;

/* Declare it as `g_auto(vg_liveness_figures) figures = {0};`. */
typedef struct {
    vg_class_figures live, attacks;
    GArray *kinds;                           /* of vg_class_figures */
    vg_estimate ace, bpcer_at_1, bpcer_at_5; /* the last two where the APCER is 1% and 5% */
    double threshold;
} vg_liveness_figures;

vg_liveness_figures vg_liveness_measure(const vg_trials *trials);
void vg_liveness_figures_clear(vg_liveness_figures *figures);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_liveness_figures, vg_liveness_figures_clear)

/* A score or a threshold on the scale that is plotted. */
double vg_log_odds(double chance);

/* The judged trials from the lowest score to the highest. The caller unrefs the array. */
GPtrArray *vg_trials_by_score(const vg_trials *trials);
