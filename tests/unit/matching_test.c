#include "cli/first_model/first_model.h"
#include "common/base/random.h"
#include "common/template/scorer.h"
#include "services/feature/extractor.h"
#include "tests/support/palms.h"

#include <string.h>

static const double THRESHOLD = 5;

static vg_model *model;
static vg_extractor *extractor;
static vg_scorer *scorer;

static GBytes *template_of(vg_roi roi) {
    GBytes *bytes;
    assert_int_equal(vg_extract(extractor, &roi, &bytes), VG_ADVICE_NONE);
    return bytes;
}

static double score_of(vg_roi presented, vg_roi known) {
    g_autoptr(GBytes) first = template_of(presented), second = template_of(known);
    g_autoptr(vg_probe) probe = NULL;
    double score;
    assert_ok(vg_probe_new(scorer, first, &probe));
    assert_ok(vg_probe_score(probe, &second, 1, &score));
    return score;
}

static vg_roi moved(vg_roi roi, float right, float down, float degrees, float zoom) {
    float c = cosf(degrees * (float)M_PI / 180) / zoom, s = sinf(degrees * (float)M_PI / 180) / zoom;
    vg_roi result;
    for (int y = 0; y < VG_ROI_SIDE; y++)
        for (int x = 0; x < VG_ROI_SIDE; x++) {
            float u = x - 63.5f - right, v = y - 63.5f - down;
            long column = lrintf(63.5f + c * u + s * v), row = lrintf(63.5f - s * u + c * v);
            bool inside = column >= 0 && row >= 0 && column < VG_ROI_SIDE && row < VG_ROI_SIDE;
            result.pixels[y * VG_ROI_SIDE + x] = inside ? roi.pixels[row * VG_ROI_SIDE + column] : 0;
        }
    return result;
}

TEST(a_palm_matches_itself_and_no_other) {
    for (int palm = 1; palm <= 4; palm++) {
        vg_roi known = vg_test_roi(palm, 0);
        assert_true(score_of(vg_test_roi(palm, 1), known) > THRESHOLD);
        assert_true(score_of(vg_test_roi(palm + 1, 0), known) < THRESHOLD - 1);
    }
}

TEST(misalignment_is_searched_out) {
    static const float POSES[][4] = {{22, 0, 0, 1},    {-22, 0, 0, 1},   {0, 20, 0, 1},
                                     {0, -20, 0, 1},   {0, 0, 16, 1},    {0, 0, -16, 1},
                                     {0, 0, 0, 1.15f}, {0, 0, 0, 0.87f}, {10, -8, 8, 1.08f}};
    vg_roi known = vg_test_roi(1, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(POSES); i++)
        assert_true(score_of(moved(known, POSES[i][0], POSES[i][1], POSES[i][2], POSES[i][3]), known) >
                    2 * THRESHOLD);
}

static vg_roi with_holes(vg_roi roi, uint8_t fill) {
    for (int y = 0; y < VG_ROI_SIDE; y++)
        for (int x = 0; x < VG_ROI_SIDE; x++)
            if (hypot(x - 30, y - 40) < 22 || hypot(x - 90, y - 100) < 18 || x + y < 30)
                roi.pixels[y * VG_ROI_SIDE + x] = fill;
    return roi;
}

TEST(holes_and_glare_neither_hide_a_match_nor_make_one) {
    vg_roi known = vg_test_roi(1, 0), again = vg_test_roi(1, 1), stranger = vg_test_roi(2, 0);
    for (int fill = 0; fill <= UINT8_MAX; fill += UINT8_MAX) {
        assert_true(score_of(with_holes(again, fill), known) > THRESHOLD);
        assert_true(score_of(with_holes(stranger, fill), with_holes(known, fill)) < THRESHOLD - 1);
    }
}

enum {
    JUNK_KINDS = 11
};

static float junk_pixel(int kind, int x, int y, float angle, float period, vg_random *random) {
    float along = (x * cosf(angle) + y * sinf(angle)) / period, radius = hypotf(x - 60, y - 66);
    float wave = sinf(2 * (float)M_PI * along), noise = vg_random_normal(random);
    const float values[JUNK_KINDS] = {
        0,
        255,
        128,
        128 + period * noise,
        128 + along * period / 2,
        200 - radius * radius / 100 + noise,
        128 + 60 * wave,
        wave > 0 ? 200 : 60,
        128 + 60 * wave + 3 * noise,
        (x / (int)period + y / (int)period) % 2 ? 200 : 60,
        128 + 60 * sinf(2 * (float)M_PI * radius / period),
    };
    return values[kind];
}

TEST(junk_gives_no_template) {
    vg_random random = vg_random_seeded(1, 0);
    for (int trial = 0; trial < 6 * JUNK_KINDS; trial++) {
        float angle = vg_random_between(&random, 0, M_PI), period = vg_random_between(&random, 4, 32);
        vg_roi roi;
        for (int i = 0; i < VG_ROI_SIDE * VG_ROI_SIDE; i++) {
            float value =
                junk_pixel(trial % JUNK_KINDS, i % VG_ROI_SIDE, i / VG_ROI_SIDE, angle, period, &random);
            roi.pixels[i] = (uint8_t)CLAMP(value, 0, 255);
        }
        GBytes *bytes;
        if (vg_extract(extractor, &roi, &bytes) != VG_ADVICE_NO_PATTERN)
            fail_msg("junk of kind %d and period %g gave a template", trial % JUNK_KINDS, period);
        assert_null(bytes);
    }
}

TEST(more_templates_cost_what_their_extra_chances_are_worth) {
    g_autoptr(GBytes) known = template_of(vg_test_roi(1, 0)), presented = template_of(vg_test_roi(1, 1));
    GBytes *copies[VG_PALM_MAX_TEMPLATES + 1];
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++)
        copies[i] = known;
    g_autoptr(vg_probe) probe = NULL;
    assert_ok(vg_probe_new(scorer, presented, &probe));
    double one, ten;
    assert_ok(vg_probe_score(probe, copies, 1, &one));
    assert_ok(vg_probe_score(probe, copies, 10, &ten));
    assert_float_equal(one - ten, 1, 1e-3);
    assert_fails(vg_probe_score(probe, copies, 0, &one), VG_INVALID_ARGUMENT, "1 to 16");
    assert_fails(vg_probe_score(probe, copies, G_N_ELEMENTS(copies), &one), VG_INVALID_ARGUMENT, "1 to 16");
}

static vg_status probe_with(GBytes *known, size_t place, uint8_t value, size_t size) {
    uint8_t bytes[VG_TEMPLATE_MAX_BYTES + 1] = {0};
    memcpy(bytes, g_bytes_get_data(known, NULL), g_bytes_get_size(known));
    bytes[place] = value;
    g_autoptr(GBytes) changed = g_bytes_new(bytes, size);
    g_autoptr(vg_probe) probe = NULL;
    VG_TRY(vg_probe_new(scorer, changed, &probe));
    double score;
    VG_TRY(vg_probe_score(probe, &known, 1, &score));
    assert_true(isfinite(score) && score >= 0);
    return vg_ok();
}

TEST(a_damaged_or_foreign_template_is_refused) {
    g_autoptr(GBytes) known = template_of(vg_test_roi(1, 0));
    size_t size = g_bytes_get_size(known);
    assert_int_equal(size, VG_TEMPLATE_MAX_BYTES);
    assert_ok(probe_with(known, 0, 'V', size));
    assert_fails(probe_with(known, 0, 'X', size), VG_INVALID_ARGUMENT, "not a Veingate template");
    assert_fails(probe_with(known, 4, 9, size), VG_INVALID_ARGUMENT, "version 9");
    assert_fails(probe_with(known, 6, 1, size), VG_INVALID_ARGUMENT, "damaged");
    assert_fails(probe_with(known, 6, 1, 176), VG_INVALID_ARGUMENT, "preset");
    assert_fails(probe_with(known, 8, ~vg_model_hash(model)[0], size), VG_FAILED_PRECONDITION, "another");
    assert_fails(probe_with(known, 47, 0, size), VG_INVALID_ARGUMENT, "damaged");
    assert_fails(probe_with(known, size - 1, 0, size), VG_INVALID_ARGUMENT, "damaged");
    for (size_t cut = 0; cut <= size + 1; cut++)
        if (cut != size)
            assert_fails(probe_with(known, 0, 'V', cut), VG_INVALID_ARGUMENT, "template");
    /* Whatever the two numbers in the header become, the answer is a refusal or a finite score. */
    for (size_t place = 40; place < 48; place++)
        for (int value = 0; value <= UINT8_MAX; value += 51)
            probe_with(known, place, value, size);
}

TEST(extreme_codes_give_finite_scores) {
    static const int8_t LEVELS[] = {0, VG_CODE_LIMIT, -VG_CODE_LIMIT};
    for (size_t i = 0; i < G_N_ELEMENTS(LEVELS); i++) {
        vg_features features = {.step = 1, .code.redundancy = 1};
        memset(features.code.cells, LEVELS[i], sizeof features.code.cells);
        g_autoptr(GBytes) bytes = vg_template_pack(&features, vg_model_hash(model));
        assert_ok(probe_with(bytes, 0, 'V', VG_TEMPLATE_MAX_BYTES));
    }
}

static vg_status open_changed(vg_projection projection) {
    json_auto_t *about = json_object();
    g_autoptr(GBytes) file = vg_projection_pack(&projection, about);
    g_autoptr(vg_model) changed = NULL;
    VG_TRY(vg_model_open(file, VG_PROJECTION_MODEL, &changed));
    return vg_projection_of(changed, &projection);
}

TEST(an_unusable_model_is_refused) {
    vg_projection projection;
    assert_ok(vg_projection_of(model, &projection));
    assert_ok(open_changed(projection));
    projection.calibration.scale = 0;
    assert_fails(open_changed(projection), VG_INVALID_ARGUMENT, "calibration");
    float mean[VG_POOLED_VALUES] = {NAN};
    projection.mean = mean;
    assert_fails(open_changed(projection), VG_INVALID_ARGUMENT, "out of range");
}

static int start(void **state) {
    return vg_test_start(state) || vg_first_projection(&model).code ||
           vg_extractor_new(model, &extractor).code || vg_scorer_new(model, &scorer).code;
}

static int finish(G_GNUC_UNUSED void **state) {
    vg_scorer_free(scorer);
    vg_extractor_free(extractor);
    vg_model_unref(model);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_palm_matches_itself_and_no_other),
        cmocka_unit_test(misalignment_is_searched_out),
        cmocka_unit_test(holes_and_glare_neither_hide_a_match_nor_make_one),
        cmocka_unit_test(junk_gives_no_template),
        cmocka_unit_test(more_templates_cost_what_their_extra_chances_are_worth),
        cmocka_unit_test(a_damaged_or_foreign_template_is_refused),
        cmocka_unit_test(extreme_codes_give_finite_scores),
        cmocka_unit_test(an_unusable_model_is_refused),
    };
    return cmocka_run_group_tests(tests, start, finish);
}
