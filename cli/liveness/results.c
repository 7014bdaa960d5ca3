#include "cli/liveness/results.h"

#include <math.h>
#include <string.h>

vg_headline vg_headline_at(const vg_liveness_figures *figures, int index) {
    return (vg_headline[VG_HEADLINES]){{"ace", "ACE", figures->ace},
                                       {"bpcer", "BPCER", figures->live.error},
                                       {"apcer", "APCER", figures->attacks.error},
                                       {"bpcer_at_apcer_1", "BPCER at APCER 1%", figures->bpcer_at_1},
                                       {"bpcer_at_apcer_5", "BPCER at APCER 5%", figures->bpcer_at_5}}[index];
}

const vg_class_figures *vg_class_at(const vg_liveness_figures *figures, guint index) {
    if (index < 2)
        return index ? &figures->attacks : &figures->live;
    return index - 2 < figures->kinds->len ? &g_array_index(figures->kinds, vg_class_figures, index - 2)
                                           : NULL;
}

vg_estimate_words vg_estimate_in_words(vg_estimate estimate) {
    vg_estimate_words words = {"-", "-"};
    if (!isnan(estimate.rate)) {
        g_snprintf(words.rate, sizeof words.rate, "%.2f%%", 100 * estimate.rate);
        g_snprintf(words.interval, sizeof words.interval, "%.2f to %.2f%%", 100 * estimate.interval.low,
                   100 * estimate.interval.high);
    }
    return words;
}

static void set_estimate(json_t *object, const char *name, vg_estimate estimate) {
    g_autofree char *rate = g_strconcat(name, "_pct", NULL),
                    *interval = g_strconcat(name, "_interval_pct", NULL);
    json_object_set_new(object, rate, isnan(estimate.rate) ? json_null() : json_real(100 * estimate.rate));
    json_object_set_new(object, interval,
                        json_pack("[ff]", 100 * estimate.interval.low, 100 * estimate.interval.high));
}

static json_t *counts_json(const vg_class_figures *figures) {
    return json_pack("{sI sI sI sI}", "errors", (json_int_t)figures->errors, "judged",
                     (json_int_t)figures->judged, "not_judged", (json_int_t)figures->unjudged, "groups",
                     (json_int_t)figures->groups);
}

bool vg_was_trained_on(const vg_model *model, const char *kind) {
    const json_t *attacks = json_object_get(vg_model_about(model), "attacks");
    for (size_t i = 0; i < json_array_size(attacks); i++)
        if (!strcmp(json_string_value(json_array_get(attacks, i)), kind))
            return true;
    return false;
}

json_t *vg_liveness_json(const vg_liveness_figures *figures, const vg_model *model) {
    json_t *result = json_object(), *kinds = json_object();
    for (int i = 0; i < VG_HEADLINES; i++)
        set_estimate(result, vg_headline_at(figures, i).key, vg_headline_at(figures, i).estimate);
    const vg_class_figures *kind;
    for (guint i = 2; (kind = vg_class_at(figures, i)); i++) {
        json_t *entry = json_pack("{sb sb}", "simulated", kind->simulated, "seen_in_training",
                                  vg_was_trained_on(model, kind->name));
        set_estimate(entry, "apcer", kind->error);
        json_object_update_new(entry, counts_json(kind));
        json_object_set_new(kinds, kind->name, entry);
    }
    json_object_update_new(result,
                           json_pack("{so so so sb sO}", "live", counts_json(&figures->live), "attacks",
                                     counts_json(&figures->attacks), "kinds", kinds, "simulated",
                                     figures->attacks.simulated, "model", vg_model_about(model)));
    return result;
}

char *vg_liveness_text(const vg_liveness_figures *figures) {
    GString *text = g_string_new(NULL);
    for (int i = 0; i < VG_HEADLINES; i++) {
        vg_estimate_words words = vg_estimate_in_words(vg_headline_at(figures, i).estimate);
        g_string_append_printf(text, "%-18s %7s   95%% interval %s\n", vg_headline_at(figures, i).label,
                               words.rate, words.interval);
    }
    g_string_append_printf(text, "\n%-16s %7s %7s %7s %18s %7s %11s", "", "errors", "judged", "rate",
                           "95% interval", "groups", "not judged");
    const vg_class_figures *row;
    for (guint i = 0; (row = vg_class_at(figures, i)); i++) {
        vg_estimate_words words = vg_estimate_in_words(row->error);
        g_string_append_printf(text, "\n%-16s %7zu %7zu %7s %18s %7zu %11zu", row->name, row->errors,
                               row->judged, words.rate, words.interval, row->groups, row->unjudged);
    }
    if (figures->attacks.simulated)
        g_string_append_printf(text, "\n\n%s", VG_SIMULATED_CAVEAT);
    return g_string_free(text, false);
}
