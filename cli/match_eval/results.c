#include "cli/match_eval/results.h"

#include <math.h>

vg_percent vg_percent_of(double share) {
    vg_percent percent = {"n/a"};
    if (!isnan(share))
        g_snprintf(percent.text, sizeof percent.text, share > 0 && share < 1e-6 ? "%.6f%%" : "%.3g%%",
                   100 * share);
    return percent;
}

static json_t *json_percent(double share) {
    return isnan(share) ? json_null() : json_real(100 * share);
}

static json_t *count_advice(const vg_roster *roster) {
    json_t *counts = json_object();
    for (size_t i = 0; i < roster->capture_count; i++) {
        const char *name = vg_advice_name(roster->captures[i].advice);
        if (roster->captures[i].advice)
            json_object_set_new(counts, name,
                                json_integer(json_integer_value(json_object_get(counts, name)) + 1));
    }
    return counts;
}

json_t *vg_match_figures_json(const vg_match_trials *trials, const GArray *figures) {
    json_t *rates = json_object();
    for (guint i = 0; i < figures->len; i++) {
        const vg_match_figure *figure = &g_array_index(figures, vg_match_figure, i);
        json_object_set_new(
            rates, figure->key,
            json_pack("{so sI sI so so}", "pct", json_percent(figure->rate), "errors",
                      (json_int_t)figure->tally.errors, "trials", (json_int_t)figure->tally.trials, "low_pct",
                      json_percent(figure->interval.low), "high_pct", json_percent(figure->interval.high)));
    }
    return json_pack("{ss sI sI sf so sI sI so so}", "preset", vg_match_preset_name(trials->preset), "palms",
                     (json_int_t)trials->roster.palm_count, "probes", (json_int_t)trials->roster.probe_count,
                     "threshold", vg_verify_threshold(trials->targets.false_match_rate), "eer_pct",
                     json_percent(vg_match_figure_named(figures, "eer")->rate), "false_rejects",
                     (json_int_t)vg_match_figure_named(figures, "false_rejects")->tally.errors,
                     "false_accepts",
                     (json_int_t)vg_match_figure_named(figures, "false_accepts")->tally.errors, "rates",
                     rates, "advice", count_advice(&trials->roster));
}

char *vg_match_figures_text(const vg_match_trials *trials, const GArray *figures) {
    GString *text = g_string_new(NULL);
    g_string_printf(
        text, "%zu palms, %zu probes; threshold %.3g, for a false match rate of %g\n\n%-48s %9s %16s  %s",
        trials->roster.palm_count, trials->roster.probe_count,
        vg_verify_threshold(trials->targets.false_match_rate), trials->targets.false_match_rate, "", "rate",
        "count", "95% interval");
    for (guint i = 0; i < figures->len; i++) {
        const vg_match_figure *figure = &g_array_index(figures, vg_match_figure, i);
        g_autofree char *count = g_strdup_printf("%zu of %zu", figure->tally.errors, figure->tally.trials);
        g_string_append_printf(
            text, "\n%-48s %9s %16s  %s to %s", figure->label, vg_percent_of(figure->rate).text, count,
            vg_percent_of(figure->interval.low).text, vg_percent_of(figure->interval.high).text);
    }
    json_auto_t *advice = count_advice(&trials->roster);
    const char *name;
    json_t *count;
    json_object_foreach(advice, name, count)
        g_string_append_printf(text, "\nImages not acquired as %s: %d", name, (int)json_integer_value(count));
    return g_string_free(text, false);
}
