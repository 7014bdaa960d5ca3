#include "cli/liveness/figures.h"

#include <math.h>

enum {
    ROUNDS = 1000
};

double vg_log_odds(double chance) {
    return CLAMP(log(chance) - log1p(-chance), -36, 36);
}

/* Among equal scores the live trials come first, so no threshold can part them from an attack. */
static int by_score(const void *a, const void *b) {
    const vg_trial *first = *(const vg_trial *const *)a, *second = *(const vg_trial *const *)b;
    if (first->result.score != second->result.score)
        return first->result.score < second->result.score ? -1 : 1;
    return !second->kind - !first->kind;
}

GPtrArray *vg_trials_by_score(const vg_trials *trials) {
    GPtrArray *sorted = g_ptr_array_new();
    for (size_t i = 0; i < trials->count; i++)
        if (trials->all[i].judged)
            g_ptr_array_add(sorted, &trials->all[i]);
    g_ptr_array_sort(sorted, by_score);
    return sorted;
}

/* `kind` picks among attacks; NULL takes them all. */
static vg_class_figures measure_class(const vg_trials *trials, bool live, const char *kind) {
    vg_class_figures figures = {kind   ? kind
                                : live ? "live"
                                       : "all attacks",
                                .log_odds = g_new(double, trials->count)};
    size_t groups = trials->recordings.groups;
    g_autofree vg_tally *tallies = g_new0(vg_tally, groups);
    for (const vg_trial *trial = trials->all; trial < trials->all + trials->count; trial++) {
        if (!trial->kind != live || (kind && trial->kind != kind))
            continue;
        figures.simulated |= trial->made || trial->recording->simulated;
        figures.unjudged += !trial->judged;
        if (!trial->judged)
            continue;
        vg_tally *tally = &tallies[trial->recording->group];
        figures.groups += !tally->trials++;
        tally->errors += trial->result.live != live;
        figures.errors += trial->result.live != live;
        figures.log_odds[figures.judged++] = vg_log_odds(trial->result.score);
    }
    vg_scores_sorted(figures.log_odds, figures.judged);
    figures.error = (vg_estimate){vg_tally_rate(tallies, groups, NULL), vg_tally_interval(tallies, groups)};
    return figures;
}

typedef struct {
    const GPtrArray *sorted;
    double apcer;
} ranking;

static double weight_of(const vg_trial *trial, const uint32_t *draws) {
    return draws ? draws[trial->recording->group] : 1;
}

static void weigh_classes(const GPtrArray *sorted, const uint32_t *draws, double totals[2],
                          double errors[2]) {
    for (guint i = 0; i < sorted->len; i++) {
        const vg_trial *trial = sorted->pdata[i];
        bool live = !trial->kind;
        totals[live] += weight_of(trial, draws);
        errors[live] += trial->result.live != live ? weight_of(trial, draws) : 0;
    }
}

static double average_error(void *context, const uint32_t *draws) {
    double totals[2] = {0}, errors[2] = {0};
    weigh_classes(((const ranking *)context)->sorted, draws, totals, errors);
    return (errors[0] / totals[0] + errors[1] / totals[1]) / 2;
}

/* Lowers the threshold from the top until one more attack would be too many. */
static double bpcer_at_apcer(void *context, const uint32_t *draws) {
    const ranking *work = context;
    double totals[2] = {0}, errors[2] = {0}, passed[2] = {0};
    weigh_classes(work->sorted, draws, totals, errors);
    for (guint i = work->sorted->len; i-- > 0 && passed[false] <= work->apcer * totals[false] + 1e-9;) {
        const vg_trial *trial = work->sorted->pdata[i];
        passed[!trial->kind] += weight_of(trial, draws);
    }
    return totals[false] > 0 ? (totals[true] - passed[true]) / totals[true] : NAN;
}

static vg_estimate resample(const vg_trials *trials, ranking work,
                            double (*statistic)(void *, const uint32_t *)) {
    return (vg_estimate){statistic(&work, NULL),
                         vg_bootstrap(trials->recordings.groups, ROUNDS, statistic, &work)};
}

/* Resampling cannot show errors that were never seen, so each interval is at least that of independent
 * trials. */
static vg_estimate widened(vg_estimate estimate, size_t trials) {
    vg_interval least = vg_wilson_interval((size_t)lround(estimate.rate * (double)trials), trials);
    return (vg_estimate){estimate.rate, vg_interval_union(estimate.interval, least)};
}

vg_liveness_figures vg_liveness_measure(const vg_trials *trials) {
    vg_liveness_figures figures = {measure_class(trials, true, NULL), measure_class(trials, false, NULL),
                                   g_array_new(false, false, sizeof(vg_class_figures)),
                                   .threshold = trials->all[0].result.threshold};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = trials->recordings.live; i < trials->count; i++)
        if (g_hash_table_add(seen, (char *)trials->all[i].kind)) {
            vg_class_figures kind = measure_class(trials, false, trials->all[i].kind);
            g_array_append_val(figures.kinds, kind);
        }
    g_autoptr(GPtrArray) sorted = vg_trials_by_score(trials);
    size_t live = figures.live.judged, attacks = figures.attacks.judged;
    /* A mean of two rates is as certain as one rate over four times the product over the sum of their counts.
     */
    figures.ace = widened(resample(trials, (ranking){sorted}, average_error),
                          4 * live * attacks / MAX(live + attacks, 1));
    figures.bpcer_at_1 = widened(resample(trials, (ranking){sorted, 0.01}, bpcer_at_apcer), live);
    figures.bpcer_at_5 = widened(resample(trials, (ranking){sorted, 0.05}, bpcer_at_apcer), live);
    return figures;
}

void vg_liveness_figures_clear(vg_liveness_figures *figures) {
    g_free(figures->live.log_odds);
    g_free(figures->attacks.log_odds);
    for (guint i = 0; figures->kinds && i < figures->kinds->len; i++)
        g_free(g_array_index(figures->kinds, vg_class_figures, i).log_odds);
    g_clear_pointer(&figures->kinds, g_array_unref);
}
