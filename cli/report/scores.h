/* Error rates from two sets of scores: those that should pass a threshold, and those that should not. A score
 * passes if it is at least the threshold. Rates are shares, not percentages. */
#pragma once

#include <stddef.h>

/* Borrowed, in rising order and never NaN. A failure to acquire may stand as -INFINITY. */
typedef struct {
    const double *values;
    size_t count;
} vg_scores;

/* Sorts the values in place, and views them. */
vg_scores vg_scores_sorted(double *values, size_t count);

/* The value that this share of the others lies below. There must be one. */
double vg_scores_percentile(vg_scores scores, int percent);

/* How many do not pass. */
size_t vg_scores_below(vg_scores scores, double threshold);

/* The lowest threshold that at most the share `rate` of the scores pass. */
double vg_scores_threshold(vg_scores scores, double rate);
