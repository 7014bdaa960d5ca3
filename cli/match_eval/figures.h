/* The error rates of a set of trials. A genuine pair without a score is rejected at every threshold; an
 * impostor pair without one is left out. */
#pragma once

#include "cli/match_eval/trials.h"
#include "cli/report/interval.h"
#include "cli/report/scores.h"

/* Owns the values. */
typedef struct {
    vg_scores genuine, impostor;
} vg_score_classes;

/* `matrix` is the trials' scores or vector_scores. */
vg_score_classes vg_score_classes_of(const vg_match_trials *trials, const double *matrix);
void vg_score_classes_clear(vg_score_classes *classes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_score_classes, vg_score_classes_clear)

/* The mean of the two error rates at the score where they are closest, which it writes to *threshold unless
 * that is NULL. NaN if either class is empty. */
double vg_equal_error_rate(vg_score_classes classes, double *threshold);

typedef struct {
    char key[40], label[80];
    vg_tally tally;
    double rate; /* a share; NaN if the set cannot measure it */
    vg_interval interval;
} vg_match_figure;

/* Every figure, as an array of vg_match_figure that the caller unrefs. */
GArray *vg_match_figures_of(const vg_match_trials *trials);

/* The figure with this key, which must exist. */
const vg_match_figure *vg_match_figure_named(const GArray *figures, const char *key);
