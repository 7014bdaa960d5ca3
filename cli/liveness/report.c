#include "cli/liveness/report.h"

#include "cli/liveness/results.h"
#include "cli/liveness/summary.h"
#include "cli/report/plot.h"
#include "common/image/codec.h"

enum {
    PICTURES = 5 /* of each class */
};

static void add_table(vg_page *page, const vg_liveness_figures *figures, const vg_model *model) {
    vg_page_heading(page, "Errors at the model's threshold");
    vg_page_table(page, (const char *[]){"Presentation", "Errors", "Judged", "Rate", "95% interval", "Groups",
                                         "Not judged", "Seen in training", NULL});
    const vg_class_figures *row;
    for (guint i = 0; (row = vg_class_at(figures, i)); i++) {
        vg_estimate_words words = vg_estimate_in_words(row->error);
        vg_page_cell(page, "%s%s", row->name, i > 1 && row->simulated ? " (simulated)" : "");
        vg_page_cell(page, "%zu", row->errors);
        vg_page_cell(page, "%zu", row->judged);
        vg_page_cell(page, "%s", words.rate);
        vg_page_cell(page, "%s", words.interval);
        vg_page_cell(page, "%zu", row->groups);
        vg_page_cell(page, "%zu", row->unjudged);
        vg_page_cell(page, "%s", i < 2 ? "" : vg_was_trained_on(model, row->name) ? "yes" : "no");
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
        if (vg_class_at(figures, i)->judged)
            curves[count++] = (vg_det_curve){vg_class_at(figures, i)->name, scores_of(&figures->live),
                                             scores_of(vg_class_at(figures, i))};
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
        vg_page_warning(page, VG_SIMULATED_CAVEAT);
    for (int i = 0; i < VG_HEADLINES; i++) {
        vg_estimate_words words = vg_estimate_in_words(vg_headline_at(figures, i).estimate);
        g_autofree char *detail = g_strconcat("95%: ", words.interval, NULL);
        vg_page_headline(page, vg_headline_at(figures, i).label, words.rate, detail);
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
