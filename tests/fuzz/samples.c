#include "tests/fuzz/samples.h"

#include "cli/first_model/first_model.h"
#include "common/base/random.h"
#include "common/template/scorer.h"
#include "services/capture/synthetic_hand.h"
#include "services/liveness/training.h"
#include "services/preprocess/crop.h"

enum {
    WIDTH = 320,
    HEIGHT = 240
};

const vg_fuzz_samples *vg_sample(void) {
    static vg_fuzz_samples made;
    if (made.template)
        return &made;
    made.frame = vg_hand_draw(&(vg_hand_scene){1, 1, .width = WIDTH, .height = HEIGHT});
    vg_view frame = vg_image_view(&made.frame);
    vg_palm_find(frame, VG_ROI_DEFAULT, &made.palm);
    g_assert(made.palm.advice == VG_ADVICE_NONE);
    made.texture = vg_palm_texture(frame, &made.palm);
    made.crop = vg_crop_pack(frame, &made.palm);
    vg_must(vg_first_projection(&made.projection));
    vg_must(vg_extractor_new(made.projection, &made.extractor));
    vg_advice advice = vg_extract(made.extractor, &made.palm.roi, &made.template);
    g_assert(advice == VG_ADVICE_NONE);
    return &made;
}

GBytes *vg_sample_liveness(const char *design, bool fingerprint) {
    enum {
        SIDE = 56,
        COUNT = 16
    };
    static uint8_t pixels[COUNT][SIDE * SIDE];
    vg_liveness_sample samples[COUNT];
    vg_random random = vg_random_seeded(1, 0);
    for (int i = 0; i < COUNT; i++) {
        bool live = i % 2;
        for (int at = 0; at < SIDE * SIDE; at++)
            pixels[i][at] = live || at % 2 == 0 ? 60 + vg_random_below(&random, 100) : pixels[i][at - 1];
        samples[i] = (vg_liveness_sample){{pixels[i], SIDE, SIDE, SIDE}, live, i / 2};
    }
    vg_liveness_settings settings = {fingerprint ? VG_MODALITY_FINGERPRINT : VG_MODALITY_PALM, WIDTH, HEIGHT,
                                     .bpcer = 0.01};
    vg_must(vg_design_parse(design, &settings.design));
    json_auto_t *about = json_pack("{ss s[s] sb}", "sensor", "", "attacks", "doubled", "simulated", true);
    GBytes *file = NULL;
    vg_must(vg_liveness_train(samples, COUNT, &settings, about, NULL, &file));
    return file;
}

static vg_status score(const vg_scorer *scorer, GBytes *shown, GBytes *enrolled) {
    g_autoptr(vg_probe) probe = NULL;
    VG_TRY(vg_probe_new(scorer, shown, &probe));
    vg_scan_query query;
    vg_probe_query(probe, &query);
    double result;
    VG_TRY(vg_probe_score(probe, &enrolled, 1, &result));
    return isfinite(result) ? vg_ok() : vg_fail(VG_INTERNAL, "a score is %g", result);
}

vg_status vg_try_templates(vg_model *projection, GBytes *template, GBytes *other) {
    g_autoptr(vg_scorer) scorer = NULL;
    VG_TRY(vg_scorer_new(projection, &scorer));
    const int8_t *vector;
    VG_TRY(vg_template_vector(template, &vector));
    int8_t row[VG_VECTOR_BYTES];
    vg_scan_row(vector, 1, row);
    VG_TRY(score(scorer, other, template));
    return template == other ? vg_ok() : score(scorer, template, other);
}
