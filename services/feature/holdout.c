#include "services/feature/holdout.h"

#include "common/template/similarity.h"
#include "services/feature/extractor.h"

#include <math.h>

typedef struct {
    vg_features features;
    uint32_t palm;
} capture;

/* An array of capture, without the examples that show no pattern. */
static GArray *extract_all(const vg_projection *projection, const vg_example *examples, size_t count) {
    GArray *captures = g_array_sized_new(false, false, sizeof(capture), count);
    g_autofree float *inputs = g_new(float, vg_projection_inputs(projection->preset));
    for (size_t i = 0; i < count; i++) {
        capture made = {.palm = examples[i].palm};
        if (!vg_describe(projection->preset, examples[i].roi, &made.features, inputs))
            continue;
        vg_features_project(projection, inputs, &made.features);
        g_array_append_val(captures, made);
    }
    return captures;
}

typedef struct {
    double count, sum, squares;
} moments;

static double mean_of(moments values) {
    return values.sum / values.count;
}

static double variance_of(moments values) {
    return values.squares / values.count - mean_of(values) * mean_of(values);
}

double vg_holdout_separation(const vg_projection *projection, const vg_example *examples, size_t count) {
    g_autoptr(GArray) captures = extract_all(projection, examples, count);
    const capture *all = (const capture *)captures->data;
    moments genuine = {0}, impostor = {0};
    for (size_t i = 0; i < captures->len; i++)
        for (size_t j = 0; j < i; j++) {
            double similarity = vg_vector_similarity(&all[i].features, &all[j].features);
            moments *kind = all[i].palm == all[j].palm ? &genuine : &impostor;
            *kind =
                (moments){kind->count + 1, kind->sum + similarity, kind->squares + similarity * similarity};
        }
    double separation =
        (mean_of(genuine) - mean_of(impostor)) / sqrt((variance_of(genuine) + variance_of(impostor)) / 2);
    return isfinite(separation) ? separation : 0;
}

/* Each capture meets all those of earlier palms, and writes from its own place in `similarities`. */
typedef struct {
    const capture *captures;
    size_t *places;
    float *similarities;
} stranger_pairs;

static vg_status meet_strangers(void *context, size_t index) {
    stranger_pairs *pairs = context;
    g_autofree vg_comparer *probe = g_new(vg_comparer, 1);
    vg_comparer_prepare(probe, &pairs->captures[index].features);
    for (size_t i = 0; pairs->captures[i].palm != pairs->captures[index].palm; i++)
        pairs->similarities[pairs->places[index] + i] = vg_similarity(probe, &pairs->captures[i].features);
    return vg_ok();
}

vg_status vg_holdout_calibrate(vg_projection *projection, const vg_example *examples, size_t count,
                               const vg_progress *progress, size_t *pairs) {
    g_autoptr(GArray) captures = extract_all(projection, examples, count);
    const capture *all = (const capture *)captures->data;
    g_autofree size_t *places = g_new(size_t, captures->len);
    *pairs = 0;
    size_t most_of_one = 0;
    for (size_t i = 0, earlier = 0; i < captures->len; i++) {
        earlier = all[i].palm == all[earlier].palm ? earlier : i;
        places[i] = *pairs;
        *pairs += earlier;
        most_of_one = MAX(most_of_one, i + 1 - earlier);
    }
    if (*pairs < VG_CALIBRATION_FEWEST_PAIRS)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "too few images show a vein pattern to calibrate on (%zu pairs of %d): add more palms",
                       *pairs, VG_CALIBRATION_FEWEST_PAIRS);
    g_autofree float *similarities = g_new(float, *pairs);
    VG_TRY(vg_parallel_for(captures->len, meet_strangers, &(stranger_pairs){all, places, similarities},
                           progress, "Calibrating"));
    projection->calibration = projection->preset == VG_MATCH_PAPER
                                  ? vg_calibration_fit(similarities, *pairs)
                                  : vg_calibration_tighten(vg_calibration_built_in(), similarities, *pairs,
                                                           most_of_one * most_of_one);
    return vg_ok();
}
