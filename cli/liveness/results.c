#include "cli/liveness/results.h"

#include "cli/liveness/summary.h"
#include "cli/report/plot.h"
#include "common/image/codec.h"

#include <math.h>
#include <string.h>

enum {
    PICTURES = 5 /* of each class */
};

static const char SIMULATED[] =
    "Some or all of these attacks are simulated: their figures say nothing about real ones.";

typedef struct {
    const char *key, *label;
    vg_estimate estimate;
} headline;

enum {
    HEADLINES = 5
};

static headline headline_at(const vg_liveness_figures *figures, int index) {
    return (headline[HEADLINES]){{"ace", "ACE", figures->ace},
                                 {"bpcer", "BPCER", figures->live.error},
                                 {"apcer", "APCER", figures->attacks.error},
                                 {"bpcer_at_apcer_1", "BPCER at APCER 1%", figures->bpcer_at_1},
                                 {"bpcer_at_apcer_5", "BPCER at APCER 5%", figures->bpcer_at_5}}[index];
}

/* The live class, all attacks, then each kind. */
static const vg_class_figures *class_at(const vg_liveness_figures *figures, guint index) {
    if (index < 2)
        return index ? &figures->attacks : &figures->live;
    return index - 2 < figures->kinds->len ? &g_array_index(figures->kinds, vg_class_figures, index - 2)
                                           : NULL;
}

typedef struct {
    char rate[16], interval[32];
} wording;

static wording in_words(vg_estimate estimate) {
    wording words = {"-", "-"};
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

static bool was_trained_on(const vg_model *model, const char *kind) {
    const json_t *attacks = json_object_get(vg_model_about(model), "attacks");
    for (size_t i = 0; i < json_array_size(attacks); i++)
        if (!strcmp(json_string_value(json_array_get(attacks, i)), kind))
            return true;
    return false;
}

json_t *vg_liveness_json(const vg_liveness_figures *figures, const vg_model *model) {
    json_t *result = json_object(), *kinds = json_object();
    for (int i = 0; i < HEADLINES; i++)
        set_estimate(result, headline_at(figures, i).key, headline_at(figures, i).estimate);
    const vg_class_figures *kind;
    for (guint i = 2; (kind = class_at(figures, i)); i++) {
        json_t *entry = json_pack("{sb sb}", "simulated", kind->simulated, "seen_in_training",
                                  was_trained_on(model, kind->name));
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
    for (int i = 0; i < HEADLINES; i++) {
        wording words = in_words(headline_at(figures, i).estimate);
        g_string_append_printf(text, "%-18s %7s   95%% interval %s\n", headline_at(figures, i).label,
                               words.rate, words.interval);
    }
    g_string_append_printf(text, "\n%-16s %7s %7s %7s %18s %7s %11s", "", "errors", "judged", "rate",
                           "95% interval", "groups", "not judged");
    const vg_class_figures *row;
    for (guint i = 0; (row = class_at(figures, i)); i++) {
        wording words = in_words(row->error);
        g_string_append_printf(text, "\n%-16s %7zu %7zu %7s %18s %7zu %11zu", row->name, row->errors,
                               row->judged, words.rate, words.interval, row->groups, row->unjudged);
    }
    if (figures->attacks.simulated)
        g_string_append_printf(text, "\n\n%s", SIMULATED);
    return g_string_free(text, false);
}

static void add_table(vg_page *page, const vg_liveness_figures *figures, const vg_model *model) {
    vg_page_heading(page, "Errors at the model's threshold");
    vg_page_table(page, (const char *[]){"Presentation", "Errors", "Judged", "Rate", "95% interval", "Groups",
                                         "Not judged", "Seen in training", NULL});
    const vg_class_figures *row;
    for (guint i = 0; (row = class_at(figures, i)); i++) {
        wording words = in_words(row->error);
        vg_page_cell(page, "%s%s", row->name, i > 1 && row->simulated ? " (simulated)" : "");
        vg_page_cell(page, "%zu", row->errors);
        vg_page_cell(page, "%zu", row->judged);
        vg_page_cell(page, "%s", words.rate);
        vg_page_cell(page, "%s", words.interval);
        vg_page_cell(page, "%zu", row->groups);
        vg_page_cell(page, "%zu", row->unjudged);
        vg_page_cell(page, "%s", i < 2 ? "" : was_trained_on(model, row->name) ? "yes" : "no");
    }
    vg_page_paragraph(
        page, "A group is one person, finger or fake, and the intervals resample whole groups. An image with "
              "no palm or too little foreground is not judged: a door would ask for another.");
}

static vg_scores scores_of(const vg_class_figures *figures) {
    return (vg_scores){figures->log_odds, figures->judged};
}

static void add_plots(vg_page *page, const vg_liveness_figures *figures) {
    enum {
        MOST_KINDS = 6
    };
    vg_det_curve curves[1 + MOST_KINDS];
    size_t count = 0,
           kinds = figures->kinds->len > 1 && figures->kinds->len <= MOST_KINDS ? figures->kinds->len : 0;
    for (guint i = 1; i < 2 + kinds; i++)
        if (class_at(figures, i)->judged)
            curves[count++] = (vg_det_curve){class_at(figures, i)->name, scores_of(&figures->live),
                                             scores_of(class_at(figures, i))};
    double threshold = vg_log_odds(figures->threshold);
    vg_page_heading(page, "Scores");
    vg_plot_det(page,
                (vg_plot_labels){"The trade-off between the two errors. A dot marks the model's threshold.",
                                 "APCER (attacks passed)", "BPCER (live rejected)"},
                curves, count, threshold);
    vg_histogram classes[] = {{"live", scores_of(&figures->live)}, {"attacks", scores_of(&figures->attacks)}};
    vg_plot_histograms(page,
                       (vg_plot_labels){"What lies to the right of the dashed line passes.",
                                        "log odds of being live", "share of the class"},
                       classes, 2, threshold);
}

static vg_status add_picture(vg_page *page, const vg_trials *trials, const vg_trial *trial) {
    g_auto(vg_image) frame = {0};
    VG_TRY(vg_trial_frame(trials, trial, &frame));
    g_auto(vg_image) evidence =
        vg_capture_evidence(vg_image_view(&frame), vg_detector_modality(trials->detector));
    g_autoptr(GBytes) png = vg_image_to_png(vg_image_view(evidence.pixels ? &evidence : &frame));
    g_autofree char *folder = g_path_get_dirname(trial->recording->path),
                    *parent = g_path_get_basename(folder);
    g_autofree char *name = g_path_get_basename(trial->recording->path);
    g_autofree char *caption =
        g_strdup_printf("%s, score %.3f: %s\n%s/%s", trial->kind ? trial->kind : "live", trial->result.score,
                        trial->result.live ? "passed" : "rejected", parent, name);
    vg_page_picture(page, png, caption);
    return vg_ok();
}

static vg_status add_hardest(vg_page *page, const vg_trials *trials, bool live) {
    vg_page_heading(page, live ? "The live images that scored lowest" : "The attacks that scored highest");
    g_autoptr(GPtrArray) sorted = vg_trials_by_score(trials);
    for (guint i = 0, shown = 0; i < sorted->len && shown < PICTURES; i++) {
        const vg_trial *trial = sorted->pdata[live ? i : sorted->len - 1 - i];
        if (!trial->kind == live && ++shown)
            VG_TRY(add_picture(page, trials, trial));
    }
    return vg_ok();
}

vg_status vg_liveness_report(const char *path, const vg_trials *trials, const vg_liveness_figures *figures,
                             const vg_model *model) {
    g_autoptr(vg_page) page = vg_page_new("Liveness evaluation");
    if (figures->attacks.simulated)
        vg_page_warning(page, SIMULATED);
    for (int i = 0; i < HEADLINES; i++) {
        wording words = in_words(headline_at(figures, i).estimate);
        g_autofree char *detail = g_strconcat("95%: ", words.interval, NULL);
        vg_page_headline(page, headline_at(figures, i).label, words.rate, detail);
    }
    vg_page_paragraph(page, "BPCER is the share of live presentations rejected, APCER the share of attacks "
                            "passed, and ACE their mean.");
    add_table(page, figures, model);
    add_plots(page, figures);
    VG_TRY(add_hardest(page, trials, true));
    VG_TRY(add_hardest(page, trials, false));
    g_autofree char *summary = vg_liveness_summary(model);
    vg_page_heading(page, "The model");
    vg_page_paragraph(page, "%s\nThreshold: %.3f. Id: %s.", summary, figures->threshold, vg_model_id(model));
    return vg_page_write(page, path);
}
