#include "services/liveness/detector.h"

#include "common/base/simd.h"
#include "services/liveness/classifier.h"
#include "services/liveness/network.h"

#include <math.h>

/* Reading the support vectors is what takes the time, so they are bytes, and the products are of integers. */
enum {
    PROBE_RANGE = 2047,
    EXACT_TERMS = INT32_MAX / (PROBE_RANGE * 128) / 64 * 64, /* how many such products fit a 32-bit sum */
};

struct vg_detector {
    vg_model *model;
    vg_classifier classifier;
    double *norms; /* the squared length of each support vector */
};

VG_HOT static int64_t squared_length(const int8_t *vector, size_t length) {
    int64_t sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += vector[i] * vector[i];
    return sum;
}

vg_status vg_detector_new(vg_model *model, vg_detector **detector) {
    vg_classifier classifier;
    VG_TRY(vg_classifier_unpack(model, &classifier));
    double *norms = g_new0(double, classifier.support_vectors);
    for (int i = 0; i < classifier.design.count; i++) {
        const vg_trained_branch *branch = &classifier.branches[i];
        size_t length = vg_design_length(&classifier.design, &classifier.design.branches[i]);
        for (size_t v = 0; v < classifier.support_vectors; v++)
            norms[v] +=
                pow(branch->steps[v], 2) * (double)squared_length(branch->vectors + v * length, length);
    }
    *detector = g_new(vg_detector, 1);
    **detector = (vg_detector){vg_model_ref(model), classifier, norms};
    return vg_ok();
}

void vg_detector_free(vg_detector *detector) {
    if (!detector)
        return;
    vg_model_unref(detector->model);
    g_free(detector->norms);
    g_free(detector);
}

vg_modality vg_detector_modality(const vg_detector *detector) {
    return detector->classifier.modality;
}

typedef struct {
    int16_t *values;
    double step, norm;
} probe;

/* Standardises the features in place, and rounds them to whole steps. */
VG_HOT static void make_probe(const vg_trained_branch *branch, float *features, size_t length, probe *made) {
    float largest = 1e-20f, norm = 0;
#pragma omp simd reduction(max : largest) reduction(+ : norm)
    for (size_t i = 0; i < length; i++) {
        float value = features[i] = (features[i] - branch->mean[i]) * branch->scale[i];
        largest = MAX(largest, fabsf(value));
        norm += value * value;
    }
    float gain = PROBE_RANGE / largest;
    for (size_t i = 0; i < length; i++)
        made->values[i] = (int16_t)(int32_t)(features[i] * gain + copysignf(0.5f, features[i]));
    made->step = largest / PROBE_RANGE;
    made->norm = norm;
}

VG_HOT static int64_t dot_product(const int8_t *vector, const int16_t *values, size_t length) {
    int64_t total = 0;
    for (size_t start = 0; start < length; start += EXACT_TERMS) {
        int32_t sum = 0;
        size_t end = MIN(start + EXACT_TERMS, length);
#pragma GCC unroll 2
        for (size_t i = start; i < end; i++)
            sum += (int16_t)vector[i] * values[i];
        total += sum;
    }
    return total;
}

/* |a - b|^2 = |a|^2 - 2 a.b + |b|^2. Adds a branch's part of the first two terms, for every support vector
 * and patch. */
static void add_distances(const vg_classifier *classifier, int index, const vg_specimen *specimen,
                          double *distances) {
    const vg_branch *shape = &classifier->design.branches[index];
    const vg_trained_branch *branch = &classifier->branches[index];
    size_t length = vg_design_length(&classifier->design, shape),
           patches = (size_t)vg_design_patches(&classifier->design);
    g_autofree float *features = g_new(float, patches *length);
    g_autofree int16_t *values = g_new(int16_t, patches * length);
    vg_branch_describe(shape, branch->parameters, specimen, features);
    probe probes[VG_MAX_GRID * VG_MAX_GRID];
    for (size_t p = 0; p < patches; p++) {
        probes[p].values = values + p * length;
        make_probe(branch, features + p * length, length, &probes[p]);
    }
    for (size_t v = 0; v < classifier->support_vectors; v++)
        for (size_t p = 0; p < patches; p++) {
            double dot = (double)dot_product(branch->vectors + v * length, probes[p].values, length);
            distances[v * patches + p] += probes[p].norm - 2 * probes[p].step * branch->steps[v] * dot;
        }
}

vg_liveness vg_detect_any_size(const vg_detector *detector, vg_view image) {
    const vg_classifier *classifier = &detector->classifier;
    g_auto(vg_foreground) foreground = {0};
    if (!vg_foreground_find(image, classifier->modality, &classifier->design, &foreground))
        return (vg_liveness){.threshold = classifier->threshold, .advice = VG_ADVICE_NO_PATTERN};
    size_t patches = (size_t)vg_design_patches(&classifier->design);
    g_autofree double *distances = g_new0(double, classifier->support_vectors *patches);
    for (int i = 0; i < classifier->design.count; i++)
        add_distances(classifier, i, &(vg_specimen){image, foreground}, distances);
    double sum = 0;
    for (size_t v = 0; v < classifier->support_vectors; v++)
        for (size_t p = 0; p < patches; p++)
            sum +=
                classifier->coefficients[v] * exp(-MAX(distances[v * patches + p] + detector->norms[v], 0));
    double score = 1 / (1 + exp(-(classifier->slope * sum / (double)patches + classifier->offset)));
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
