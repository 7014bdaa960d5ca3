#include "cli/match_eval/paper_protocol.h"

#include "cli/match_eval/figures.h"
#include "cli/palm_set/palm_file.h"
#include "common/template/similarity.h"

#include <math.h>

enum {
    PALMS = 100,
    TO_TRAIN = 4,
    TO_TEST = 2,
    EACH = TO_TRAIN + TO_TEST,
    DIMENSIONS = 100,
};

typedef struct {
    size_t palms;
    vg_roi train[PALMS * TO_TRAIN], test[PALMS * TO_TEST];
    uint32_t labels[PALMS * TO_TRAIN];
    vg_features features[PALMS * TO_TEST];
    bool acquired[PALMS * TO_TEST];
    double genuine[PALMS * TO_TEST * TO_TEST], impostor[PALMS * TO_TEST * PALMS * TO_TEST];
} experiment;

static vg_status load(const vg_palm_set *set, vg_palm_reader reader, const vg_progress *progress,
                      experiment *run) {
    for (uint32_t palm = 0; palm < set->names->len && run->palms < PALMS; palm++) {
        const char *paths[EACH];
        int found = 0;
        for (guint i = 0; i < set->images->len && found < EACH; i++)
            if (vg_palm_set_image(set, i)->palm == palm)
                paths[found++] = vg_palm_set_image(set, i)->path;
        if (found < EACH)
            continue;
        vg_advice advice;
        for (int i = 0; i < TO_TRAIN; i++) {
            run->labels[run->palms * TO_TRAIN + i] = palm;
            VG_TRY(vg_palm_file_roi(reader, paths[i], &run->train[run->palms * TO_TRAIN + i], &advice));
        }
        for (int i = 0; i < TO_TEST; i++)
            VG_TRY(
                vg_palm_file_roi(reader, paths[TO_TRAIN + i], &run->test[run->palms * TO_TEST + i], &advice));
        vg_progress_report(progress, "Reading palms", ++run->palms, MIN(set->names->len, PALMS));
    }
    return run->palms >= 2 ? vg_ok()
                           : vg_fail(VG_INVALID_ARGUMENT,
                                     "the paper's protocol needs two palms with %d images each: add images, "
                                     "or leave out --protocol",
                                     EACH);
}

static vg_status train_and_extract(experiment *run, vg_training_options options,
                                   const vg_progress *progress) {
    options.hold_out = false;
    options.subspace.dimensions = DIMENSIONS;
    g_autoptr(GBytes) file = NULL;
    g_autoptr(vg_model) model = NULL;
    vg_projection projection;
    VG_TRY(vg_projection_train(run->train, run->labels, run->palms * TO_TRAIN, &options, progress, &file));
    VG_TRY(vg_model_open(file, VG_PROJECTION_MODEL, &model));
    VG_TRY(vg_projection_of(model, &projection));
    g_autofree float *inputs = g_new(float, vg_projection_inputs(options.preset));
    for (size_t i = 0; i < run->palms * TO_TEST; i++) {
        run->acquired[i] = vg_describe(options.preset, &run->test[i], &run->features[i], inputs);
        if (run->acquired[i])
            vg_features_project(&projection, inputs, &run->features[i]);
    }
    return vg_ok();
}

static void compare_all(experiment *run, vg_paper_result *result) {
    size_t tests = run->palms * TO_TEST, genuine = 0, impostor = 0, others = tests * (TO_TEST - 1);
    g_autofree vg_comparer *probe = g_new(vg_comparer, 1);
    for (size_t i = 0; i < tests; i++) {
        if (run->acquired[i])
            vg_comparer_prepare(probe, &run->features[i]);
        for (size_t j = 0; j < tests; j++) {
            double similarity =
                run->acquired[i] && run->acquired[j] ? vg_similarity(probe, &run->features[j]) : -INFINITY;
            if (i / TO_TEST == j / TO_TEST)
                run->genuine[i == j ? others + i : genuine++] = similarity; /* the self pairs go last */
            else if (isfinite(similarity))
                run->impostor[impostor++] = similarity;
        }
    }
    *result = (vg_paper_result){run->palms, others + tests, impostor};
    vg_score_classes classes = {vg_scores_sorted(run->genuine, others),
                                vg_scores_sorted(run->impostor, impostor)};
    result->eer = vg_equal_error_rate(classes, NULL);
    classes.genuine = vg_scores_sorted(run->genuine, others + tests);
    result->eer_with_self_pairs = vg_equal_error_rate(classes, NULL);
}

vg_status vg_paper_protocol_run(const vg_palm_set *set, bool ready_cut, vg_training_options options,
                                const vg_progress *progress, vg_paper_result *result) {
    g_autofree experiment *run = g_new0(experiment, 1);
    VG_TRY(load(set, (vg_palm_reader){ready_cut, options.preset}, progress, run));
    VG_TRY(train_and_extract(run, options, progress));
    compare_all(run, result);
    if (result->impostor == 0)
        return vg_fail(VG_INVALID_ARGUMENT, "too few of the test images show a palm to compare any two: if "
                                            "they are ready-cut ROIs, add --roi");
    return vg_ok();
}
