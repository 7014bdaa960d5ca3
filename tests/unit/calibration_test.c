#include "common/base/random.h"
#include "common/template/calibration.h"
#include "common/template/threshold.h"
#include "tests/support/check.h"

enum {
    PAIRS = 100000
};

static float draw(vg_calibration truth, vg_random *random) {
    return truth.location - truth.scale * log(-log(((vg_random_next(random) >> 11) + 0.5) * 0x1p-53));
}

static float *draw_many(vg_calibration truth) {
    vg_random random = vg_random_seeded(1, 0);
    float *similarities = g_new(float, PAIRS);
    for (int i = 0; i < PAIRS; i++)
        similarities[i] = draw(truth, &random);
    return similarities;
}

TEST(a_score_is_the_false_match_rate_for_any_number_of_templates) {
    vg_calibration truth = {3, 0.5f};
    vg_random random = vg_random_seeded(2, 0);
    for (size_t tries = 1; tries <= 16; tries *= 4) {
        int accepted = 0;
        for (int trial = 0; trial < 20000; trial++) {
            float best = -INFINITY;
            for (size_t i = 0; i < tries; i++)
                best = fmaxf(best, draw(truth, &random));
            accepted += vg_calibrated_score(truth, best, tries) >= vg_verify_threshold(0.01);
        }
        assert_in_range(accepted, 155, 245);
    }
}

TEST(scores_rise_and_stay_finite) {
    double previous = 0;
    for (int tenths = -1000; tenths < 10000; tenths++) {
        double score = vg_calibrated_score(vg_calibration_built_in(), tenths / 10.0, 3);
        assert_true(isfinite(score) && score >= previous && !signbit(score));
        previous = score;
    }
}

TEST(a_fit_finds_the_tail_and_errs_on_the_safe_side) {
    vg_calibration truth = {3, 0.5f};
    g_autofree float *similarities = draw_many(truth);
    similarities[0] = similarities[1] = 40; /* a misfiled image */
    double score = vg_calibrated_score(vg_calibration_fit(similarities, PAIRS), 3 + 0.5 * log(1e5), 1);
    assert_true(score > 4.4 && score <= 5.05);
}

TEST(a_site_can_tighten_the_calibration_but_not_loosen_it) {
    vg_calibration trusted = {4, 0.3f};
    g_autofree float *easy = draw_many((vg_calibration){2, 0.3f}),
                     *hard = draw_many((vg_calibration){5, 0.3f});
    assert_float_equal(vg_calibration_tighten(trusted, easy, PAIRS, 9).location, 4, 1e-6);
    assert_float_equal(vg_calibration_tighten(trusted, hard, PAIRS, 9).location, 5, 0.1);
}

TEST(a_look_alike_among_few_palms_does_not_raise_the_threshold) {
    enum {
        ALIKE = 3 * 3,
        FEW = 7 * 6 / 2 * ALIKE
    };
    vg_calibration trusted = {4, 0.3f};
    g_autofree float *similarities = draw_many((vg_calibration){3.5f, 0.3f});
    for (int i = 0; i < ALIKE; i++)
        similarities[i] = 7;
    assert_float_equal(vg_calibration_tighten(trusted, similarities, FEW, ALIKE).location, 4, 1e-6);
    for (int i = 0; i < FEW; i++)
        similarities[i] += 2;
    assert_true(vg_calibration_tighten(trusted, similarities, FEW, ALIKE).location > 5.3);
}

TEST(thresholds_follow_the_rate_and_the_gallery) {
    assert_float_equal(vg_verify_threshold(1e-5), 5, 1e-6);
    assert_float_equal(vg_identify_threshold(1e-3, 100000), 8, 1e-6);
    assert_float_equal(vg_identify_threshold(1e-3, 0), 3, 1e-6);
    const double senseless[] = {0, 1, -1, 2, NAN};
    for (size_t i = 0; i < G_N_ELEMENTS(senseless); i++)
        assert_true(vg_identify_threshold(senseless[i], 10) == INFINITY);
}

TEST(a_search_refuses_when_two_people_are_plausible) {
    assert_int_equal(vg_judge_search(5, -INFINITY, 5), VG_SEARCH_MATCH);
    assert_int_equal(vg_judge_search(9, 4.9, 5), VG_SEARCH_MATCH);
    assert_int_equal(vg_judge_search(15, 5, 5), VG_SEARCH_AMBIGUOUS);
    assert_int_equal(vg_judge_search(4.9, 1, 5), VG_SEARCH_NO_MATCH);
    assert_int_equal(vg_judge_search(NAN, 1, 5), VG_SEARCH_NO_MATCH);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_score_is_the_false_match_rate_for_any_number_of_templates),
        cmocka_unit_test(scores_rise_and_stay_finite),
        cmocka_unit_test(a_fit_finds_the_tail_and_errs_on_the_safe_side),
        cmocka_unit_test(a_site_can_tighten_the_calibration_but_not_loosen_it),
        cmocka_unit_test(a_look_alike_among_few_palms_does_not_raise_the_threshold),
        cmocka_unit_test(thresholds_follow_the_rate_and_the_gallery),
        cmocka_unit_test(a_search_refuses_when_two_people_are_plausible),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
