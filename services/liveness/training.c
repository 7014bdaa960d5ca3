#include "services/liveness/training.h"

#include "services/liveness/calibration.h"
#include "services/liveness/classifier.h"
#include "services/liveness/search.h"
#include "services/liveness/svm.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum {
    /* The kernel grows with the square of the rows trained on. Those past this many only validate. */
    MOST_COLUMNS = 4000,
    MOST_VALUES = 500 * 1000 * 1000, /* features in all: 2 GB */
};

static const char PAPER[] = "whole local:contrast:7:3,4 global:contrast:7:3,4";

static const struct {
    const char *network;
    double bpcer;
} USUAL[] = {
    [VG_MODALITY_PALM] = {"grey:graded:3:8 grey:graded:6:10", 0.001},
    [VG_MODALITY_FINGERPRINT] = {"patches=4 grey:graded:3:8 grey:sign:4:10", 0.02},
};

vg_status vg_liveness_preset(const char *name, vg_liveness_settings *settings) {
    bool paper = !strcmp(name, "paper");
    settings->search = !strcmp(name, "default");
    if (!paper && !settings->search && strcmp(name, "quick") != 0)
        return vg_fail(VG_INVALID_ARGUMENT, "there is no preset \"%s\": use default, quick or paper", name);
    settings->bpcer = paper ? 0 : USUAL[settings->modality].bpcer;
    return vg_design_parse(paper ? PAPER : USUAL[settings->modality].network, &settings->design);
}

typedef struct {
    vg_recipe recipe;
    vg_table tables[VG_MAX_BRANCHES];
    size_t columns;
    vg_svm_fit fit;
    GPtrArray *arrays; /* that the classifier points into */
} training;

static void training_clear(training *work) {
    for (int i = 0; i < VG_MAX_BRANCHES; i++)
        vg_table_clear(&work->tables[i]);
    vg_svm_fit_clear(&work->fit);
    g_ptr_array_unref(work->arrays);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(training, training_clear)

static void *keep(training *work, void *array) {
    g_ptr_array_add(work->arrays, array);
    return array;
}

static vg_status fit_machine(const vg_corpus *corpus, training *work) {
    const vg_design *design = &work->recipe.design;
    size_t rows = vg_corpus_rows(corpus), length = 0;
    for (int i = 0; i < design->count; i++)
        length += vg_design_length(design, &design->branches[i]);
    work->columns = MIN(rows, MOST_COLUMNS);
    if (rows * (length + work->columns) > MOST_VALUES)
        return vg_fail(VG_RESOURCE_EXHAUSTED,
                       "%zu patches of %zu features need over 2 GB: use fewer images or a smaller network",
                       rows, length);
    g_auto(vg_distances) distances = vg_distances_new(rows, work->columns);
    for (int i = 0; i < design->count; i++) {
        VG_TRY(vg_table_make(corpus, design, &design->branches[i], rows, &work->tables[i]));
        VG_TRY(vg_distances_add(&distances, &work->tables[i], work->recipe.weights[i], corpus->progress));
    }
    return vg_svm_validate(corpus, &distances, work->recipe.cost, true, &work->fit);
}

/* Folds the branch's weight into its scale, and rounds its support vectors to bytes. */
static vg_trained_branch finish_branch(training *work, int index, const size_t *support, size_t count) {
    vg_table *table = &work->tables[index];
    float gain = sqrtf(work->recipe.weights[index]);
    cblas_sscal((int)table->length, gain, table->scale, 1);
    int8_t *vectors = keep(work, g_new(int8_t, count * table->length));
    float *steps = keep(work, g_new(float, count));
    for (size_t v = 0; v < count; v++) {
        const float *row = table->values + support[v] * table->length;
        float step = MAX(fabsf(row[cblas_isamax((int)table->length, row, 1)]), 1e-20f) / INT8_MAX;
        for (size_t i = 0; i < table->length; i++)
            vectors[i * count + v] = (int8_t)lrintf(row[i] / step);
        steps[v] = gain * step;
    }
    return (vg_trained_branch){table->parameters, table->mean, table->scale, vectors, steps};
}

static void take_support_vectors(training *work, vg_classifier *classifier) {
    g_autofree size_t *support = g_new(size_t, work->columns);
    float *coefficients = keep(work, g_new(float, work->columns));
    size_t count = 0;
    for (size_t row = 0; row < work->columns; row++)
        if (work->fit.coefficients[row] != 0) {
            coefficients[count] = work->fit.coefficients[row];
            support[count++] = row;
        }
    classifier->support_vectors = count;
    classifier->coefficients = coefficients;
    for (int i = 0; i < classifier->design.count; i++)
        classifier->branches[i] = finish_branch(work, i, support, count);
}

/* Well beyond the live image that lies furthest from their mean. */
static double strangest_allowed(const training *work, const vg_corpus *corpus) {
    double furthest = 0;
    for (size_t image = 0; image < corpus->images; image++) {
        double sum = 0;
        for (int i = 0; i < work->recipe.design.count && corpus->live[image]; i++) {
            const vg_table *table = &work->tables[i];
            for (size_t row = image; row < table->rows; row += corpus->images)
                sum += work->recipe.weights[i] * vg_table_unseen_norm(table, row);
        }
        furthest = MAX(furthest, sum / (double)corpus->patches);
    }
    return 1.4 * furthest;
}

static vg_decisions typical_part(training *work, const vg_corpus *corpus) {
    double *decisions = keep(work, g_new(double, corpus->images));
    bool *live = keep(work, g_new(bool, corpus->images));
    size_t count = 0;
    for (size_t i = 0; i < corpus->images; i++)
        if (!corpus->augmented[i]) {
            decisions[count] = work->fit.held_out[i];
            live[count++] = corpus->live[i];
        }
    return (vg_decisions){decisions, live, count};
}

static json_t *describe_training(const training *work, vg_decisions held_out, double threshold,
                                 double bpcer) {
    json_t *weights = json_array();
    for (int i = 0; i < work->recipe.design.count; i++)
        json_array_append_new(weights, json_real(work->recipe.weights[i]));
    return json_pack("{so sf sf s{sI sf sf}}", "weights", weights, "svm_cost", work->recipe.cost,
                     "target_bpcer_pct", 100 * bpcer, "validation", "samples", (json_int_t)held_out.count,
                     "bpcer_pct", 100 * vg_error_rate(held_out, true, threshold), "apcer_pct",
                     100 * vg_error_rate(held_out, false, threshold));
}

vg_status vg_liveness_train(const vg_liveness_sample *samples, size_t count,
                            const vg_liveness_settings *settings, json_t *about, const vg_progress *progress,
                            GBytes **model_file) {
    g_auto(vg_corpus) corpus = {0};
    VG_TRY(vg_corpus_gather(samples, count, settings, progress, &corpus));
    g_auto(training) work = {vg_recipe_of(&settings->design),
                             .arrays = g_ptr_array_new_with_free_func(g_free)};
    if (settings->search)
        VG_TRY(vg_recipe_improve(&corpus, settings->modality, &work.recipe));
    VG_TRY(fit_machine(&corpus, &work));

    vg_decisions held_out = {work.fit.held_out, corpus.live, corpus.images};
    vg_calibration odds = vg_calibrate(held_out);
    vg_decisions typical = typical_part(&work, &corpus);
    double threshold = settings->bpcer > 0 ? vg_bpcer_threshold(typical, settings->bpcer) : 0;
    vg_classifier classifier = {settings->modality,
                                settings->width,
                                settings->height,
                                work.recipe.design,
                                .slope = odds.slope,
                                .offset = odds.offset + odds.slope * work.fit.bias,
                                .threshold = 1 / (1 + exp(-(odds.slope * threshold + odds.offset)))};
    classifier.strangest = settings->bpcer > 0 ? strangest_allowed(&work, &corpus) : 0;
    take_support_vectors(&work, &classifier);
    json_object_update_new(about, describe_training(&work, typical, threshold, settings->bpcer));
    *model_file = vg_classifier_pack(&classifier, about);
    return vg_ok();
}
