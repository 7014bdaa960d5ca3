#include "services/feature/training.h"

#include "common/base/random.h"
#include "services/feature/holdout.h"

#include <math.h>

enum {
    MOST_OF_ONE_PALM = 12,
    FEWEST_HELD_OUT_PALMS = 7,
    MOST_HELD_OUT_ROIS = 530,
    ROWS_WANTED = 2000,
    TRIAL_ROWS = 2000, /* settings are tried on a part of the rows, since the cost is cubic */
};

/* Even raw pixels give twice this. Less means that the labels do not follow the palms. */
static const double LEAST_SEPARATION = 0.5;

/* Alpha, beta and delta. The method is not sensitive to beta, so it varies least. */
static const double TRIALS[][3] = {{1, 1, 1},     {1, 0.1, 0.1},  {0.1, 0.1, 0.1},
                                   {0.1, 0.1, 1}, {10, 0.1, 0.1}, {0.01, 0.01, 0.01}};

typedef struct {
    const vg_example *examples;
    size_t count;
} part;

typedef struct {
    part calibration, validation, fit;
} split;

vg_training_options vg_training_defaults(void) {
    return (vg_training_options){.subspace = {VG_SUBSPACE_SDSPCA_NPE, NAN, NAN, NAN, VG_VECTOR_BYTES,
                                              .neighbours = 3, .most_rounds = 8},
                                 .hold_out = true};
}

static uint64_t shuffled(uint32_t palm) {
    return vg_random_seeded(palm, 0).state;
}

static int by_shuffled_palm(const void *a, const void *b, void *context) {
    const uint32_t *palms = context;
    uint64_t left = shuffled(palms[*(const size_t *)a]), right = shuffled(palms[*(const size_t *)b]);
    return (left > right) - (left < right);
}

GArray *vg_training_sample(const uint32_t *palms, size_t count) {
    g_autoptr(GArray) order = g_array_sized_new(false, false, sizeof(size_t), count);
    for (size_t i = 0; i < count; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, by_shuffled_palm, (void *)palms);
    const size_t *sorted = (const size_t *)order->data;
    GArray *sample = g_array_new(false, false, sizeof(size_t));
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && palms[sorted[end]] == palms[sorted[first]])
            end++;
        size_t taken = MIN(end - first, MOST_OF_ONE_PALM);
        if (sample->len + taken > VG_TRAINING_MOST_ROIS)
            break;
        for (size_t i = 0; i < taken; i++)
            g_array_append_val(sample, sorted[first + i * (end - first) / taken]);
    }
    return sample;
}

/* An array of vg_example in which palms with a single image come last, since they cannot be held out. */
static GArray *list_examples(const vg_roi *rois, const uint32_t *palms, size_t count,
                             size_t *repeated_palms) {
    g_autoptr(GArray) sample = vg_training_sample(palms, count);
    const size_t *chosen = (const size_t *)sample->data;
    GArray *examples = g_array_new(false, false, sizeof(vg_example));
    g_autoptr(GArray) singles = g_array_new(false, false, sizeof(vg_example));
    *repeated_palms = 0;
    for (size_t first = 0, end = 0; first < sample->len; first = end) {
        while (end < sample->len && palms[chosen[end]] == palms[chosen[first]])
            end++;
        *repeated_palms += end - first > 1;
        for (size_t i = first; i < end; i++)
            g_array_append_vals(end - first > 1 ? examples : singles, &(vg_example){&rois[chosen[i]], first},
                                1);
    }
    return g_array_append_vals(examples, singles->data, singles->len);
}

static size_t palms_in(part whole) {
    size_t palms = 0;
    for (size_t i = 0; i < whole.count; i++)
        palms += i == 0 || whole.examples[i].palm != whole.examples[i - 1].palm;
    return palms;
}

/* Takes whole palms off the front of `rest`. */
static part hold_out(part *rest, size_t palms) {
    part held = {rest->examples, 0};
    while (held.count < rest->count && palms > 0) {
        uint32_t palm = rest->examples[held.count++].palm;
        if (held.count == rest->count || rest->examples[held.count].palm != palm)
            palms = held.count < MOST_HELD_OUT_ROIS ? palms - 1 : 0;
    }
    *rest = (part){rest->examples + held.count, rest->count - held.count};
    return held;
}

static vg_sdspca_settings trial_settings(vg_sdspca_settings settings, size_t trial) {
    double *weights[] = {&settings.alpha, &settings.beta, &settings.delta};
    for (size_t i = 0; i < G_N_ELEMENTS(weights); i++)
        if (isnan(*weights[i]))
            *weights[i] = TRIALS[trial][i];
    return settings;
}

typedef struct {
    const vg_fitting *fitting;
    const vg_sdspca_settings *asked;
    part validation;
    double separations[G_N_ELEMENTS(TRIALS)];
} trials;

static vg_status run_trial(void *context, size_t trial) {
    trials *all = context;
    vg_sdspca_settings settings = trial_settings(*all->asked, trial);
    g_auto(vg_fit) fit = {0};
    VG_TRY(vg_fitting_solve(all->fitting, &settings, NULL, &fit));
    all->separations[trial] =
        vg_holdout_separation(&fit.projection, all->validation.examples, all->validation.count);
    return vg_ok();
}

static vg_status choose_settings(const split *parts, const vg_training_options *options,
                                 const vg_progress *progress, vg_sdspca_settings *chosen) {
    const vg_sdspca_settings *asked = &options->subspace;
    *chosen = trial_settings(*asked, 0);
    bool weighted = asked->method == VG_SUBSPACE_SDSPCA_NPE || asked->method == VG_SUBSPACE_SDSPCA;
    if (!options->hold_out || !weighted || !isnan(asked->alpha + asked->beta + asked->delta))
        return vg_ok();
    g_autoptr(vg_fitting) fitting = NULL;
    VG_TRY(vg_fitting_new(options->preset, parts->fit.examples, MIN(parts->fit.count, TRIAL_ROWS), TRIAL_ROWS,
                          &fitting));
    trials all = {fitting, asked, parts->validation};
    VG_TRY(vg_parallel_for(G_N_ELEMENTS(TRIALS), run_trial, &all, progress, "Choosing settings"));
    size_t best = 0;
    for (size_t trial = 1; trial < G_N_ELEMENTS(TRIALS); trial++)
        if (all.separations[trial] > all.separations[best])
            best = trial;
    *chosen = trial_settings(*asked, best);
    return vg_ok();
}

static vg_status check_settings(const vg_sdspca_settings *settings) {
    double weights[] = {settings->alpha, settings->beta, settings->delta};
    for (size_t i = 0; i < G_N_ELEMENTS(weights); i++)
        if (weights[i] < 0 || weights[i] > 1e4)
            return vg_fail(VG_INVALID_ARGUMENT, "alpha, beta and delta must lie between 0 and 10000");
    if (settings->dimensions < 1 || settings->dimensions > VG_VECTOR_BYTES)
        return vg_fail(VG_INVALID_ARGUMENT, "the number of dimensions must lie between 1 and %d",
                       VG_VECTOR_BYTES);
    if (settings->neighbours < 1 || settings->neighbours > 100 || settings->most_rounds < 1)
        return vg_fail(VG_INVALID_ARGUMENT, "there must be 1 to 100 neighbours, and at least one round");
    return vg_ok();
}

static json_t *describe_part(part whole) {
    return json_pack("{sI sI}", "palms", (json_int_t)palms_in(whole), "images", (json_int_t)whole.count);
}

static json_t *describe_fit(const vg_sdspca_settings *settings, const vg_fit *fit, part fitted) {
    vg_sdspca_settings used = vg_sdspca_effective(*settings);
    return json_pack("{ss sf sf sf si si si sb so}", "method", vg_subspace_method_name(used.method), "alpha",
                     used.alpha, "beta", used.beta, "delta", used.delta, "dimensions", fit->dimensions,
                     "neighbours", used.neighbours, "rounds", fit->outcome.rounds, "converged",
                     fit->outcome.converged, "fit", describe_part(fitted));
}

/* Measures and calibrates the projection on the held-out palms, and records both in `about`. */
static vg_status examine(const split *parts, const vg_progress *progress, vg_projection *projection,
                         json_t *about) {
    double separation =
        vg_holdout_separation(projection, parts->validation.examples, parts->validation.count);
    if (separation < LEAST_SEPARATION)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the projection cannot tell the held-out palms apart (d' is %.2f): check the labels",
                       separation);
    size_t pairs;
    VG_TRY(vg_holdout_calibrate(projection, parts->calibration.examples, parts->calibration.count, progress,
                                &pairs));
    json_t *validation = describe_part(parts->validation), *calibration = describe_part(parts->calibration);
    json_object_set_new(validation, "separation", json_real(separation));
    json_object_update_new(calibration, json_pack("{sI sf sf}", "pairs", (json_int_t)pairs, "location",
                                                  projection->calibration.location, "scale",
                                                  projection->calibration.scale));
    json_object_update_new(about, json_pack("{so so}", "validation", validation, "calibration", calibration));
    return vg_ok();
}

vg_status vg_projection_train(const vg_roi *rois, const uint32_t *palms, size_t count,
                              const vg_training_options *options, const vg_progress *progress,
                              GBytes **model_file) {
    VG_TRY(check_settings(&options->subspace));
    size_t repeated_palms;
    g_autoptr(GArray) examples = list_examples(rois, palms, count, &repeated_palms);
    split parts = {.fit = {(const vg_example *)examples->data, examples->len}};
    if (options->hold_out) {
        if (repeated_palms < VG_TRAINING_FEWEST_PALMS)
            return vg_fail(VG_INVALID_ARGUMENT,
                           "training needs %d palms with two images or more each, and there are %zu: add "
                           "palms, or keep the built-in model",
                           VG_TRAINING_FEWEST_PALMS, repeated_palms);
        size_t held = MAX(repeated_palms / 10, FEWEST_HELD_OUT_PALMS);
        parts.calibration = hold_out(&parts.fit, held);
        parts.validation = hold_out(&parts.fit, held);
    }
    vg_sdspca_settings settings;
    VG_TRY(choose_settings(&parts, options, progress, &settings));

    g_autoptr(vg_fitting) fitting = NULL;
    g_auto(vg_fit) fit = {0};
    VG_TRY(vg_fitting_new(options->preset, parts.fit.examples, parts.fit.count, ROWS_WANTED, &fitting));
    VG_TRY(vg_fitting_solve(fitting, &settings, progress, &fit));
    json_auto_t *about = describe_fit(&settings, &fit, parts.fit);
    if (options->hold_out)
        VG_TRY(examine(&parts, progress, &fit.projection, about));
    *model_file = vg_projection_pack(&fit.projection, about);
    return vg_ok();
}
