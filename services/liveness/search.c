#include "services/liveness/search.h"

#include "services/liveness/calibration.h"
#include "services/liveness/svm.h"

#include <cblas.h>
#include <math.h>

static const char *const CANDIDATES[] = {
    "grey:graded:3:8",   "grey:graded:4:8", "grey:sign:4:12",   "grey:sign:5:12",  "grey:graded:7:8",
    "grey:contrast:3:2", "local:sign:3:8",  "local:graded:4:8", "global:sign:3:8",
};

enum {
    MOST = VG_MAX_BRANCHES + G_N_ELEMENTS(CANDIDATES),
    FEWEST_ROWS = 1600,
    MOST_ROWS = 4000,
};

/* Among many trials some gain a little by luck alone, so a change must cut the loss by this much. */
static const double CLEAR_GAIN = 0.05;

/* The time allowed for one image's branches, in nanoseconds. A palm is judged while someone waits at a door.
 */
static const double BUDGETS[] = {[VG_MODALITY_PALM] = 0.5e6, [VG_MODALITY_FINGERPRINT] = 6e6};

typedef struct {
    float shares[MOST]; /* of each branch; 0 leaves it out */
    float gamma;
    double cost;
} trial;

typedef struct {
    const vg_corpus *corpus;
    vg_design frame; /* for its cells; the branches are those below */
    size_t count, rows;
    size_t kept; /* how many of the first branches stay, whatever validation says */
    vg_branch branches[MOST];
    vg_distances distances[MOST]; /* measured when first needed */
    double budget;                /* for each pixel */
    trial best;
    double best_loss;
} search;

static void search_clear(search *work) {
    for (size_t i = 0; i < work->count; i++)
        vg_distances_clear(&work->distances[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(search, search_clear)

vg_recipe vg_recipe_of(const vg_design *design) {
    vg_recipe recipe = {*design, .cost = 100};
    for (int i = 0; i < design->count; i++)
        recipe.weights[i] = 0.4f / (float)design->count;
    return recipe;
}

static float total_share(const trial *change) {
    return cblas_sasum(MOST, change->shares, 1);
}

static bool affordable(const search *work, const trial *change) {
    double cost = 0, before = 0;
    int count = 0;
    for (size_t i = 0; i < work->count; i++) {
        count += change->shares[i] > 0;
        cost += change->shares[i] > 0 ? vg_branch_cost(&work->branches[i]) : 0;
        before += work->best.shares[i] > 0 ? vg_branch_cost(&work->branches[i]) : 0;
    }
    return count > 0 && count <= VG_MAX_BRANCHES && cost <= MAX(work->budget, before);
}

static vg_status measure_branch(search *work, size_t index) {
    if (work->distances[index].values)
        return vg_ok();
    g_auto(vg_table) table = {0};
    VG_TRY(vg_table_make(work->corpus, &work->frame, &work->branches[index], work->rows, &table));
    work->distances[index] = vg_distances_new(work->rows, work->rows);
    return vg_distances_add(&work->distances[index], &table, 1, NULL);
}

/* Keeps the trial if its loss is below the best's by the share `gain`. */
static vg_status attempt(search *work, trial change, double gain) {
    if (!affordable(work, &change))
        return vg_ok();
    g_auto(vg_distances) fused = vg_distances_new(work->rows, work->rows);
    for (size_t i = 0; i < work->count; i++)
        if (change.shares[i] > 0) {
            VG_TRY(measure_branch(work, i));
            cblas_saxpy((int)(work->rows * work->rows),
                        change.gamma * change.shares[i] / total_share(&change), work->distances[i].values, 1,
                        fused.values, 1);
        }
    g_auto(vg_svm_fit) fit = {0};
    VG_TRY(vg_svm_validate(work->corpus, &fused, change.cost, false, &fit));
    double loss = vg_margin_loss((vg_decisions){fit.held_out, work->corpus->live, fit.images});
    if (loss < work->best_loss * (1 - gain)) {
        work->best = change;
        work->best_loss = loss;
    }
    return vg_ok();
}

static trial with_share(trial change, size_t branch, float share) {
    change.shares[branch] = share;
    return change;
}

static vg_status choose_branches(search *work) {
    for (size_t i = 0; i < work->count; i++) {
        if (work->best.shares[i] == 0)
            VG_TRY(attempt(work, with_share(work->best, i, total_share(&work->best) / 2), CLEAR_GAIN));
    }
    for (size_t i = 0; i < work->count; i++) {
        /* Leaving a branch out saves time, so it need only do no harm. */
        if (work->best.shares[i] > 0 && i >= work->kept)
            VG_TRY(attempt(work, with_share(work->best, i, 0), 0));
        if (work->best.shares[i] > 0 && work->best.shares[i] < total_share(&work->best))
            VG_TRY(attempt(work, with_share(work->best, i, 2.5f * work->best.shares[i]), CLEAR_GAIN));
        vg_progress_report(work->corpus->progress, "weighing branches", i + 1, work->count);
    }
    return vg_ok();
}

static vg_status choose_svm(search *work) {
    static const struct { float gamma, cost; } FACTORS[] = {{2.5f, 1}, {0.3f, 3}, {1, 0.1f}};
    trial start = work->best;
    for (size_t i = 0; i < G_N_ELEMENTS(FACTORS); i++) {
        trial change = start;
        change.gamma *= FACTORS[i].gamma;
        change.cost *= FACTORS[i].cost;
        VG_TRY(attempt(work, change, CLEAR_GAIN));
        vg_progress_report(work->corpus->progress, "tuning the SVM", i + 1, G_N_ELEMENTS(FACTORS));
    }
    return vg_ok();
}

static vg_status list_branches(search *work, const vg_recipe *start) {
    for (int i = 0; i < start->design.count; i++) {
        work->best.gamma += work->best.shares[work->count] = start->weights[i];
        work->branches[work->count++] = start->design.branches[i];
    }
    g_autofree char *present = vg_design_text(&start->design);
    g_auto(GStrv) words = g_strsplit(present, " ", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(CANDIDATES); i++) {
        vg_design candidate;
        VG_TRY(vg_design_parse(CANDIDATES[i], &candidate));
        if (!g_strv_contains((const char *const *)words, CANDIDATES[i]))
            work->branches[work->count++] = candidate.branches[0];
    }
    return vg_ok();
}

vg_status vg_recipe_improve(const vg_corpus *corpus, vg_modality modality, vg_recipe *recipe) {
    double pixels = 0;
    for (size_t i = 0; i < corpus->images; i++)
        pixels += (double)corpus->specimens[i].foreground.pixels / (double)corpus->images;
    g_auto(search) work = {corpus, recipe->design, .budget = BUDGETS[modality] / pixels,
                           .best.cost = recipe->cost, .best_loss = INFINITY};
    /* A few patches of each image are enough to rank the trials. */
    work.rows = MIN(CLAMP(2 * corpus->images, FEWEST_ROWS, MOST_ROWS), vg_corpus_rows(corpus));
    /* A site has few kinds of palm attack, or simulated ones, and the usual branches guard against the
     * others. */
    work.kept = modality == VG_MODALITY_PALM ? (size_t)recipe->design.count : 0;
    VG_TRY(list_branches(&work, recipe));
    VG_TRY(attempt(&work, work.best, 0));
    VG_TRY(choose_branches(&work));
    VG_TRY(choose_svm(&work));
    recipe->cost = work.best.cost;
    recipe->design.count = 0;
    for (size_t i = 0; i < work.count; i++)
        if (work.best.shares[i] > 0) {
            recipe->weights[recipe->design.count] =
                work.best.gamma * work.best.shares[i] / total_share(&work.best);
            recipe->design.branches[recipe->design.count++] = work.branches[i];
        }
    return vg_ok();
}
