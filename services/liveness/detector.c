#include "services/liveness/detector.h"

#include "common/base/simd.h"
#include "services/liveness/classifier.h"
#include "services/liveness/network.h"

#include <math.h>

/* With z = (x - mean) scale, the squared distance from z to a support vector s is
 *
 *   |z|^2 - 2 (x scale).s + (|s|^2 + 2 (mean scale).s).
 *
 * The bracket is known beforehand. Most bins of a large histogram are empty, and in this form they cost
 * nothing: reading the support vectors is what takes the time, and their rows for those bins are never read.
 */
struct vg_detector {
    vg_model *model;
    vg_classifier classifier;
    double *constants; /* the bracket, for each support vector */
};

VG_HOT static void add_constants(const vg_trained_branch *branch, size_t length, size_t count,
                                 double *constants) {
    for (size_t i = 0; i < length; i++) {
        double centre = (double)branch->mean[i] * branch->scale[i];
        for (size_t v = 0; v < count; v++) {
            double value = (double)branch->steps[v] * branch->vectors[i * count + v];
            constants[v] += value * (value + 2 * centre);
        }
    }
}

vg_status vg_detector_new(vg_model *model, vg_detector **detector) {
    vg_classifier classifier;
    VG_TRY(vg_classifier_unpack(model, &classifier));
    double *constants = g_new0(double, classifier.support_vectors);
    for (int i = 0; i < classifier.design.count; i++)
        add_constants(&classifier.branches[i],
                      vg_design_length(&classifier.design, &classifier.design.branches[i]),
                      classifier.support_vectors, constants);
    *detector = g_new(vg_detector, 1);
    **detector = (vg_detector){vg_model_ref(model), classifier, constants};
    return vg_ok();
}

void vg_detector_free(vg_detector *detector) {
    if (!detector)
        return;
    vg_model_unref(detector->model);
    g_free(detector->constants);
    g_free(detector);
}

vg_modality vg_detector_modality(const vg_detector *detector) {
    return detector->classifier.modality;
}

enum {
    ROWS_AT_ONCE = 4
};

/* The first two terms, for one patch and one branch. `filled` is scratch for `length` bins. Returns |z|^2. */
VG_HOT static double add_distances(const vg_trained_branch *branch, const float *features, size_t length,
                                   size_t count, uint32_t *filled, double *distances) {
    float norm = 0;
#pragma omp simd reduction(+ : norm)
    for (size_t i = 0; i < length; i++) {
        float standard = (features[i] - branch->mean[i]) * branch->scale[i];
        norm += standard * standard;
    }
    size_t used = 0;
    for (size_t i = 0; i < length; i++) {
        filled[used] = (uint32_t)i;
        used += features[i] > 0;
    }
    g_autofree float *dots = g_new0(float, count);
    for (size_t first = 0; first < used; first += ROWS_AT_ONCE) {
        const int8_t *rows[ROWS_AT_ONCE];
        float values[ROWS_AT_ONCE];
        for (size_t k = 0; k < ROWS_AT_ONCE; k++) {
            size_t bin = filled[MIN(first + k, used - 1)];
            rows[k] = branch->vectors + bin * count;
            values[k] = first + k < used ? features[bin] * branch->scale[bin] : 0;
        }
#pragma GCC ivdep
        for (size_t v = 0; v < count; v++)
            dots[v] += values[0] * rows[0][v] + values[1] * rows[1][v] + values[2] * rows[2][v] +
                       values[3] * rows[3][v];
    }
    for (size_t v = 0; v < count; v++)
        distances[v] += norm - 2.0 * branch->steps[v] * dots[v];
    return norm;
}

/* `distances` has a row of support vectors for each patch. Returns the mean |z|^2. */
static double measure_branch(const vg_classifier *classifier, int index, const vg_specimen *specimen,
                             double *distances) {
    const vg_branch *shape = &classifier->design.branches[index];
    const vg_trained_branch *branch = &classifier->branches[index];
    size_t length = vg_design_length(&classifier->design, shape), count = classifier->support_vectors;
    size_t patches = (size_t)vg_design_patches(&classifier->design);
    g_autofree float *features = g_new(float, patches *length);
    g_autofree uint32_t *filled = g_new(uint32_t, length);
    vg_branch_describe(shape, branch->parameters, specimen, features);
    double norms = 0;
    for (size_t patch = 0; patch < patches; patch++)
        norms += add_distances(branch, features + patch * length, length, count, filled,
                               distances + patch * count);
    return norms / (double)patches;
}

vg_liveness vg_detect_any_size(const vg_detector *detector, vg_view image) {
    const vg_classifier *classifier = &detector->classifier;
    g_auto(vg_foreground) foreground = {0};
    if (!vg_foreground_find(image, classifier->modality, &classifier->design, &foreground))
        return (vg_liveness){.threshold = classifier->threshold, .advice = VG_ADVICE_NO_PATTERN};
    size_t patches = (size_t)vg_design_patches(&classifier->design);
    g_autofree double *distances = g_new0(double, classifier->support_vectors *patches);
    double strangeness = 0, sum = 0;
    for (int i = 0; i < classifier->design.count; i++)
        strangeness += measure_branch(classifier, i, &(vg_specimen){image, foreground}, distances);

    for (size_t v = 0; v < classifier->support_vectors; v++)
        for (size_t p = 0; p < patches; p++)
            sum += classifier->coefficients[v] *
                   exp(-MAX(distances[p * classifier->support_vectors + v] + detector->constants[v], 0));
    double score = 1 / (1 + exp(-(classifier->slope * sum / (double)patches + classifier->offset)));
    if (classifier->strangest > 0 && strangeness > classifier->strangest)
        score = MIN(score, classifier->threshold) * pow(classifier->strangest / strangeness, 8) / 2;
    return (vg_liveness){score >= classifier->threshold, score, classifier->threshold};
}

vg_status vg_detect(const vg_detector *detector, vg_view image, int frame_width, int frame_height,
                    vg_liveness *result) {
    const vg_classifier *classifier = &detector->classifier;
    *result = (vg_liveness){0};
    if (classifier->width && (frame_width != classifier->width || frame_height != classifier->height))
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the liveness model is for another sensor: it was trained on frames of %dx%d, and "
                       "this one is %dx%d; train one for this sensor with `veingate train liveness`",
                       classifier->width, classifier->height, frame_width, frame_height);
    *result = vg_detect_any_size(detector, image);
    return vg_ok();
}
