#include "cli/match_eval/report.h"

#include "cli/match_eval/results.h"
#include "cli/palm_set/palm_file.h"
#include "cli/report/plot.h"
#include "common/image/codec.h"
#include "common/image/warp.h"

#include <math.h>
#include <string.h>

enum {
    PAIRS_SHOWN = 8,
    GAP = 4, /* between the two halves of a picture */
};

typedef struct {
    size_t probe, palm;
    double badness;
} pair;

static void add_headline(vg_page *page, const vg_match_figure *figure) {
    g_autofree char *detail = g_strdup_printf("%zu of %zu", figure->tally.errors, figure->tally.trials);
    vg_page_headline(page, figure->label, vg_percent_of(figure->rate).text, detail);
}

static void add_table(vg_page *page, const GArray *figures) {
    vg_page_heading(page, "All rates");
    vg_page_table(page, (const char *const[]){"Measure", "Rate", "Errors", "Trials", "95% interval", NULL});
    for (guint i = 0; i < figures->len; i++) {
        const vg_match_figure *figure = &g_array_index(figures, vg_match_figure, i);
        vg_page_cell(page, "%s", figure->label);
        vg_page_cell(page, "%s", vg_percent_of(figure->rate).text);
        vg_page_cell(page, "%zu", figure->tally.errors);
        vg_page_cell(page, "%zu", figure->tally.trials);
        vg_page_cell(page, "%s to %s", vg_percent_of(figure->interval.low).text,
                     vg_percent_of(figure->interval.high).text);
    }
    vg_page_paragraph(page,
                      "Intervals resample whole palms. A probe that was not acquired counts as rejected.");
}

static void add_plots(vg_page *page, const vg_match_trials *trials) {
    g_auto(vg_score_classes) all = vg_score_classes_of(trials, trials->scores);
    g_auto(vg_score_classes) by_vector = vg_score_classes_of(trials, trials->vector_scores);
    vg_det_curve curves[] = {{"Full score", all.genuine, all.impostor},
                             {"Scan vector alone", by_vector.genuine, by_vector.impostor}};
    vg_histogram histograms[] = {{"Same palm", all.genuine}, {"Different palms", all.impostor}};
    vg_page_heading(page, "Scores");
    vg_plot_det(page,
                (vg_plot_labels){"Detection error trade-off", "False match rate", "False non-match rate"},
                curves, trials->preset == VG_MATCH_PAPER ? 1 : 2, NAN);
    vg_plot_histograms(
        page,
        (vg_plot_labels){"Score distributions", "Score (-log10 of the false match rate)", "Share of pairs"},
        histograms, G_N_ELEMENTS(histograms), vg_verify_threshold(trials->targets.false_match_rate));
}

static int worst_first(const void *a, const void *b) {
    double left = ((const pair *)a)->badness, right = ((const pair *)b)->badness;
    return (left < right) - (left > right);
}

/* Each probe's genuine pair, or its closest impostor pair: an array of pair, worst first. */
static GArray *worst_pairs(const vg_match_trials *trials, bool genuine) {
    const vg_roster *roster = &trials->roster;
    GArray *pairs = g_array_new(false, false, sizeof(pair));
    for (size_t probe = 0; probe < roster->probe_count; probe++) {
        pair worst = {probe, 0, -INFINITY};
        for (size_t palm = 0; palm < roster->palm_count; palm++) {
            double score = trials->scores[probe * roster->palm_count + palm],
                   badness = genuine ? -score : score;
            if (isfinite(score) && genuine == (palm == roster->probes[probe].palm) && badness > worst.badness)
                worst = (pair){probe, palm, badness};
        }
        if (isfinite(worst.badness))
            g_array_append_val(pairs, worst);
    }
    g_array_sort(pairs, worst_first);
    return pairs;
}

static vg_status closest_enrolled_path(const vg_match_trials *trials, pair shown, const char **path) {
    const vg_roster_palm *palm = &trials->roster.palms[shown.palm];
    g_autoptr(vg_probe) probe = NULL;
    VG_TRY(vg_probe_new(trials->roster.scorer, trials->roster.probes[shown.probe].template_bytes, &probe));
    size_t closest = 0;
    double best = -INFINITY;
    for (size_t i = 0; i < palm->count; i++) {
        double score;
        VG_TRY(vg_probe_score(probe, &palm->templates[i], 1, &score));
        closest = score > best ? i : closest;
        best = fmax(best, score);
    }
    *path = vg_palm_set_image(&trials->set, palm->captures[closest])->path;
    return vg_ok();
}

/* Veins are faint, so the ROI is stretched to three standard deviations either side of its mean. */
static vg_status draw_roi(const vg_match_trials *trials, const char *path, vg_image *picture, int left) {
    vg_roi roi;
    vg_advice advice;
    VG_TRY(vg_palm_file_roi((vg_palm_reader){trials->ready_cut, trials->preset}, path, &roi, &advice));
    double count = 1e-9, sum = 0, squares = 0;
    for (size_t i = 0; i < sizeof roi.pixels; i++) {
        count += roi.pixels[i] != 0;
        sum += roi.pixels[i];
        squares += roi.pixels[i] * roi.pixels[i];
    }
    double mean = sum / count, gain = 42 / sqrt(fmax(squares / count - mean * mean, 1));
    for (size_t i = 0; i < sizeof roi.pixels; i++)
        picture->pixels[i / VG_ROI_SIDE * picture->width + left + i % VG_ROI_SIDE] =
            roi.pixels[i] ? (uint8_t)CLAMP(140 + gain * (roi.pixels[i] - mean), 1, 255) : 0;
    return vg_ok();
}

/* The file and its folder. */
static const char *short_name(const char *path) {
    const char *start = path + strlen(path);
    for (int slashes = 0; start > path && (start[-1] != '/' || ++slashes < 2);)
        start--;
    return start;
}

static vg_status add_pairs(vg_page *page, const vg_match_trials *trials, bool genuine) {
    g_autoptr(GArray) pairs = worst_pairs(trials, genuine);
    vg_page_heading(page, genuine ? "Least alike pairs of one palm" : "Most alike pairs of different palms");
    for (guint i = 0; i < MIN(pairs->len, PAIRS_SHOWN); i++) {
        pair shown = g_array_index(pairs, pair, i);
        const char *probe = vg_match_trials_probe_path(trials, shown.probe), *enrolled = NULL;
        g_auto(vg_image) picture = vg_image_new(2 * VG_ROI_SIDE + GAP, VG_ROI_SIDE);
        VG_TRY(closest_enrolled_path(trials, shown, &enrolled));
        VG_TRY(draw_roi(trials, probe, &picture, 0));
        VG_TRY(draw_roi(trials, enrolled, &picture, VG_ROI_SIDE + GAP));
        g_autoptr(GBytes) png = vg_image_to_png(vg_image_view(&picture));
        g_autofree char *caption = g_strdup_printf("Score %.2f\nprobe %s, enrolled %s", fabs(shown.badness),
                                                   short_name(probe), short_name(enrolled));
        vg_page_picture(page, png, caption);
    }
    return vg_ok();
}

static vg_status add_not_acquired(vg_page *page, const vg_match_trials *trials) {
    for (size_t i = 0, shown = 0; i < trials->roster.capture_count && shown < PAIRS_SHOWN; i++) {
        vg_advice advice = trials->roster.captures[i].advice;
        if (!advice)
            continue;
        if (!shown++)
            vg_page_heading(page, "First images not acquired");
        const char *path = vg_palm_set_image(&trials->set, i)->path;
        g_auto(vg_image) image = {0};
        VG_TRY(vg_image_read(path, &image));
        int factor =
            MIN(MAX(image.width, image.height) / (2 * VG_ROI_SIDE) + 1, MIN(image.width, image.height));
        g_auto(vg_image) small = vg_image_shrink(vg_image_view(&image), factor);
        g_autoptr(GBytes) png = vg_image_to_png(vg_image_view(&small));
        g_autofree char *caption = g_strdup_printf("%s\n%s", short_name(path), vg_advice_text(advice));
        vg_page_picture(page, png, caption);
    }
    return vg_ok();
}

vg_status vg_match_report_write(const vg_match_trials *trials, const GArray *figures, const char *set_name,
                                const char *model_id, const char *path) {
    g_autoptr(vg_page) page = vg_page_new("Veingate matching evaluation");
    vg_page_paragraph(
        page,
        "%s: %zu palms and %zu probes. Model %.12s, %s preset. The thresholds are for a false match "
        "rate of %g, and a false positive rate of %g in a search.",
        set_name, trials->roster.palm_count, trials->roster.probe_count, model_id,
        vg_match_preset_name(trials->preset), trials->targets.false_match_rate,
        trials->targets.false_positive_rate);
    vg_page_warning(page, "This page holds pictures of palms. Guard it as you do the images themselves.");
    static const char *const HEADLINES[] = {"eer", "false_rejects", "false_accepts", "probes_not_acquired"};
    for (size_t i = 0; i < G_N_ELEMENTS(HEADLINES); i++)
        add_headline(page, vg_match_figure_named(figures, HEADLINES[i]));
    add_plots(page, trials);
    add_table(page, figures);
    VG_TRY(add_pairs(page, trials, true));
    VG_TRY(add_pairs(page, trials, false));
    VG_TRY(add_not_acquired(page, trials));
    return vg_page_write(page, path);
}
