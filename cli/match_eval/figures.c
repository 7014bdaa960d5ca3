#include "cli/match_eval/figures.h"

#include <math.h>
#include <string.h>

static const size_t GALLERY_SIZES[] = {100, 6000, 100000};

vg_score_classes vg_score_classes_of(const vg_match_trials *trials, const double *matrix) {
    const vg_roster *roster = &trials->roster;
    double *genuine = g_new(double, roster->probe_count);
    double *impostor = g_new(double, roster->probe_count * roster->palm_count);
    size_t genuine_count = 0, impostor_count = 0;
    for (size_t probe = 0; probe < roster->probe_count; probe++)
        for (size_t palm = 0; palm < roster->palm_count; palm++) {
            double score = matrix[probe * roster->palm_count + palm];
            if (palm == roster->probes[probe].palm)
                genuine[genuine_count++] = score;
            else if (isfinite(score))
                impostor[impostor_count++] = score;
        }
    return (vg_score_classes){vg_scores_sorted(genuine, genuine_count),
                              vg_scores_sorted(impostor, impostor_count)};
}

void vg_score_classes_clear(vg_score_classes *classes) {
    g_free((void *)classes->genuine.values);
    g_free((void *)classes->impostor.values);
}

double vg_equal_error_rate(vg_score_classes classes, double *threshold) {
    vg_scores genuine = classes.genuine, impostor = classes.impostor;
    double rate = NAN, closest = INFINITY;
    /* Both lists are walked upwards together; what has been passed lies below the cut. */
    for (size_t g = 0, i = 0; genuine.count && impostor.count && (g < genuine.count || i < impostor.count);) {
        double cut = fmin(g < genuine.count ? genuine.values[g] : INFINITY,
                          i < impostor.count ? impostor.values[i] : INFINITY);
        double rejected = (double)g / genuine.count, accepted = 1 - (double)i / impostor.count;
        if (isfinite(cut) && fabs(accepted - rejected) < closest) {
            closest = fabs(accepted - rejected);
            rate = (accepted + rejected) / 2;
            if (threshold)
                *threshold = cut;
        }
        while (g < genuine.count && genuine.values[g] == cut)
            g++;
        while (i < impostor.count && impostor.values[i] == cut)
            i++;
    }
    return rate;
}

/* What a figure is counted over. */
typedef struct {
    const vg_match_trials *trials;
    const double *matrix;
    double threshold;
} condition;

/* The errors and trials that one probe adds. */
typedef vg_tally (*counter)(condition under, size_t probe);

static const double *row_of(condition under, size_t probe) {
    return under.matrix + probe * under.trials->roster.palm_count;
}

static uint32_t owner(condition under, size_t probe) {
    return under.trials->roster.probes[probe].palm;
}

static vg_tally if_enrolled(condition under, size_t probe, bool error) {
    bool enrolled = owner(under, probe) < under.trials->roster.palm_count;
    return (vg_tally){enrolled && error, enrolled};
}

static double own_score(condition under, size_t probe) {
    return owner(under, probe) < under.trials->roster.palm_count ? row_of(under, probe)[owner(under, probe)]
                                                                 : -INFINITY;
}

static vg_tally not_acquired(condition under, size_t probe) {
    return (vg_tally){under.trials->roster.probes[probe].advice != VG_ADVICE_NONE, 1};
}

static vg_tally false_rejects(condition under, size_t probe) {
    return if_enrolled(under, probe, own_score(under, probe) < under.threshold);
}

static vg_tally false_accepts(condition under, size_t probe) {
    vg_tally tally = {0};
    const double *row = row_of(under, probe);
    for (size_t palm = 0; palm < under.trials->roster.palm_count; palm++)
        if (palm != owner(under, probe) && isfinite(row[palm])) {
            tally.errors += row[palm] >= under.threshold;
            tally.trials++;
        }
    return tally;
}

static vg_tally outranked(condition under, size_t probe) {
    under.threshold = own_score(under, probe);
    return if_enrolled(under, probe, !isfinite(under.threshold) || false_accepts(under, probe).errors > 0);
}

static vg_tally not_first(condition under, size_t probe) {
    return if_enrolled(under, probe, under.trials->searches[probe].whole.best != owner(under, probe));
}

static vg_tally not_identified(condition under, size_t probe) {
    vg_search_answer answer = under.trials->searches[probe].whole;
    return if_enrolled(under, probe, answer.verdict != VG_SEARCH_MATCH || answer.best != owner(under, probe));
}

static vg_tally ambiguous(condition under, size_t probe) {
    return if_enrolled(under, probe, under.trials->searches[probe].whole.verdict == VG_SEARCH_AMBIGUOUS);
}

static vg_tally stranger_identified(condition under, size_t probe) {
    vg_search_answer answer = under.trials->searches[probe].open;
    return (vg_tally){answer.verdict == VG_SEARCH_MATCH, answer.best != UINT64_MAX};
}

/* `tallies` has one for each palm. */
static vg_match_figure *add_tallies(GArray *figures, const char *key, const char *label,
                                    const vg_tally *tallies, size_t palms) {
    vg_match_figure figure = {.rate = vg_tally_rate(tallies, palms, NULL),
                              .interval = vg_tally_interval(tallies, palms)};
    g_strlcpy(figure.key, key, sizeof figure.key);
    g_strlcpy(figure.label, label, sizeof figure.label);
    for (size_t i = 0; i < palms; i++) {
        figure.tally.errors += tallies[i].errors;
        figure.tally.trials += tallies[i].trials;
    }
    g_array_append_val(figures, figure);
    return &g_array_index(figures, vg_match_figure, figures->len - 1);
}

static vg_match_figure *add(GArray *figures, const char *key, const char *label, counter count,
                            condition under) {
    g_autofree vg_tally *tallies = g_new0(vg_tally, under.trials->set.names->len);
    for (size_t probe = 0; probe < under.trials->roster.probe_count; probe++) {
        vg_tally tally = count(under, probe);
        tallies[owner(under, probe)].errors += tally.errors;
        tallies[owner(under, probe)].trials += tally.trials;
    }
    return add_tallies(figures, key, label, tallies, under.trials->set.names->len);
}

/* Its counts and interval are those of the genuine side, which has far fewer trials than the other. */
static void add_equal_error(GArray *figures, const char *key, const char *label, vg_score_classes classes,
                            condition under) {
    double rate = vg_equal_error_rate(classes, &under.threshold);
    add(figures, key, label, false_rejects, under)->rate = rate;
}

static void add_acquisition(GArray *figures, const vg_match_trials *trials) {
    const vg_roster *roster = &trials->roster;
    g_autofree vg_tally *tallies = g_new0(vg_tally, roster->palm_count);
    for (const vg_roster_capture *capture = roster->captures; capture < roster->probes; capture++) {
        tallies[capture->palm].errors += capture->advice != VG_ADVICE_NONE;
        tallies[capture->palm].trials++;
    }
    add_tallies(figures, "enrolments_not_acquired", "Enrolment images not acquired", tallies,
                roster->palm_count);
    add(figures, "probes_not_acquired", "Probes not acquired", not_acquired, (condition){trials});
}

static void add_verification(GArray *figures, const vg_match_trials *trials) {
    condition under = {trials, trials->scores, vg_verify_threshold(trials->targets.false_match_rate)};
    add(figures, "false_rejects", "False rejects at the threshold", false_rejects, under);
    add(figures, "false_accepts", "False accepts at the threshold", false_accepts, under);
    g_auto(vg_score_classes) classes = vg_score_classes_of(trials, trials->scores);
    g_auto(vg_score_classes) by_vector = vg_score_classes_of(trials, trials->vector_scores);
    add_equal_error(figures, "eer", "Equal error rate", classes, under);
    add_equal_error(figures, "vector_eer", "Equal error rate, scan vector alone", by_vector,
                    (condition){trials, trials->vector_scores});
    /* Only rates at which the set is large enough to hold a false match. */
    for (int power = 2; power <= 6 && classes.impostor.count >= pow(10, power); power++) {
        g_autofree char *key = g_strdup_printf("fnmr_at_fmr_1e-%d", power);
        g_autofree char *label = g_strdup_printf("False rejects at a measured FMR of 1e-%d", power);
        under.threshold = vg_scores_threshold(classes.impostor, pow(10, -power));
        add(figures, key, label, false_rejects, under);
    }
}

static void add_identification(GArray *figures, const vg_match_trials *trials) {
    condition under = {trials, trials->scores};
    add(figures, "rank1_misses", "Rank-1 misses, by scan and shortlist", not_first, under);
    add(figures, "rank1_misses_exhaustive", "Rank-1 misses, comparing with everyone", outranked, under);
    add(figures, "rank1_misses_vector", "Rank-1 misses, scan vector alone", outranked,
        (condition){trials, trials->vector_scores});
    add(figures, "fnir", "Enrolled palms not identified (FNIR)", not_identified, under);
    add(figures, "ambiguous", "Of those, refused as ambiguous", ambiguous, under);
    add(figures, "fpir", "Strangers identified as someone (FPIR)", stranger_identified, under);
    for (size_t i = 0; i < G_N_ELEMENTS(GALLERY_SIZES); i++) {
        g_autofree char *key = g_strdup_printf("false_rejects_among_%zu", GALLERY_SIZES[i]);
        g_autofree char *label =
            g_strdup_printf("False rejects at the threshold for %zu palms", GALLERY_SIZES[i]);
        under.threshold = vg_identify_threshold(trials->targets.false_positive_rate, GALLERY_SIZES[i]);
        add(figures, key, label, false_rejects, under);
    }
}

GArray *vg_match_figures_of(const vg_match_trials *trials) {
    GArray *figures = g_array_new(false, false, sizeof(vg_match_figure));
    add_acquisition(figures, trials);
    add_verification(figures, trials);
    add_identification(figures, trials);
    return figures;
}

const vg_match_figure *vg_match_figure_named(const GArray *figures, const char *key) {
    const vg_match_figure *figure = (const vg_match_figure *)figures->data;
    while (strcmp(figure->key, key) != 0)
        figure++;
    return figure;
}
