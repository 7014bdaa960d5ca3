#include "cli/report/interval.h"

#include "cli/report/scores.h"
#include "common/base/random.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

vg_interval vg_wilson_interval(size_t errors, size_t trials) {
    if (!trials)
        return (vg_interval){0, 1};
    double z = 1.959964, n = (double)trials, k = (double)errors;
    double centre = (k + z * z / 2) / (n + z * z), half = z * sqrt(k * (n - k) / n + z * z / 4) / (n + z * z);
    return (vg_interval){errors ? centre - half : 0, errors < trials ? centre + half : 1};
}

vg_interval vg_bootstrap(size_t groups, int rounds, double (*statistic)(void *context, const uint32_t *draws),
                         void *context) {
    g_autofree uint32_t *draws = g_new(uint32_t, groups);
    g_autofree double *values = g_new(double, rounds);
    vg_random random = vg_random_seeded(0, 0);
    size_t count = 0;
    for (int round = 0; round < rounds && groups; round++) {
        memset(draws, 0, groups * sizeof *draws);
        for (size_t i = 0; i < groups; i++)
            draws[vg_random_below(&random, (uint32_t)groups)]++;
        values[count] = statistic(context, draws);
        count += !isnan(values[count]);
    }
    if (!count)
        return (vg_interval){0, 1};
    vg_scores sorted = vg_scores_sorted(values, count);
    return (vg_interval){sorted.values[count / 40], sorted.values[count - 1 - count / 40]};
}

static vg_tally add_up(const vg_tally *tallies, size_t groups, const uint32_t *draws) {
    vg_tally total = {0, 0};
    for (size_t i = 0; i < groups; i++) {
        total.errors += (draws ? draws[i] : 1) * tallies[i].errors;
        total.trials += (draws ? draws[i] : 1) * tallies[i].trials;
    }
    return total;
}

double vg_tally_rate(const vg_tally *tallies, size_t groups, const uint32_t *draws) {
    vg_tally total = add_up(tallies, groups, draws);
    return total.trials ? (double)total.errors / (double)total.trials : NAN;
}

static double resampled_rate(void *tallies, const uint32_t *draws) {
    const GArray *array = tallies;
    return vg_tally_rate((const vg_tally *)array->data, array->len, draws);
}

vg_interval vg_tally_interval(const vg_tally *tallies, size_t groups) {
    g_autoptr(GArray) present = g_array_new(false, false, sizeof(vg_tally));
    for (size_t i = 0; i < groups; i++)
        if (tallies[i].trials)
            g_array_append_vals(present, &tallies[i], 1);
    vg_tally total = add_up(tallies, groups, NULL);
    return vg_interval_union(vg_bootstrap(present->len, 1000, resampled_rate, present),
                             vg_wilson_interval(total.errors, total.trials));
}

vg_interval vg_interval_union(vg_interval a, vg_interval b) {
    return (vg_interval){fmin(a.low, b.low), fmax(a.high, b.high)};
}
