/* 95% confidence intervals. Captures of one person fail together, so whole groups are resampled, not trials.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double low, high;
} vg_interval;

/* Wilson's interval for a share of independent trials; 0 to 1 if there are none. */
vg_interval vg_wilson_interval(size_t errors, size_t trials);

/* The percentile bootstrap of any statistic, from a fixed seed. Each round draws `groups` groups with
 * replacement, and draws[g] says how often group g came up. A round whose statistic is NaN is left out. */
vg_interval vg_bootstrap(size_t groups, int rounds, double (*statistic)(void *context, const uint32_t *draws),
                         void *context);

typedef struct {
    size_t errors, trials;
} vg_tally;

/* The error rate of all groups together, each counted draws[g] times (or once, for NULL). NaN without trials.
 */
double vg_tally_rate(const vg_tally *tallies, size_t groups, const uint32_t *draws);

/* That rate's bootstrap interval. Resampling cannot show errors that were never seen, so the interval is
 * widened to Wilson's where that is wider. */
vg_interval vg_tally_interval(const vg_tally *tallies, size_t groups);

/* The least interval that holds both. */
vg_interval vg_interval_union(vg_interval a, vg_interval b);
