#include "common/base/random.h"
#include "services/liveness/bank.h"
#include "services/liveness/calibration.h"
#include "services/liveness/classifier.h"
#include "services/liveness/corpus.h"
#include "services/liveness/detector.h"
#include "services/liveness/phase.h"
#include "tests/support/check.h"

#include <string.h>

enum {
    SIDE = 56,
    SAMPLES = 24
};

/* Live skin is white noise here, and an attack the same with its pixels doubled across. */
static vg_image texture(uint64_t seed, bool live, int width, int height) {
    vg_image image = vg_image_new(width, height);
    vg_random random = vg_random_seeded(seed, 0);
    for (int i = 0; i < width * height; i++)
        image.pixels[i] = live || i % 2 == 0 ? 60 + vg_random_below(&random, 100) : image.pixels[i - 1];
    return image;
}

typedef struct {
    vg_image images[SAMPLES];
    vg_liveness_sample samples[SAMPLES];
} sample_set;

static void sample_set_clear(sample_set *set) {
    for (int i = 0; i < SAMPLES; i++)
        vg_image_clear(&set->images[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sample_set, sample_set_clear)

static sample_set make_samples(int group_size) {
    sample_set set;
    for (int i = 0; i < SAMPLES; i++) {
        set.images[i] = texture(i, i % 2, SIDE, SIDE);
        set.samples[i] = (vg_liveness_sample){vg_image_view(&set.images[i]), i % 2, i / group_size};
    }
    return set;
}

static vg_liveness_settings settings_for(const char *network) {
    vg_liveness_settings settings = {VG_MODALITY_PALM, 640, 480, .bpcer = 0.001};
    assert_ok(vg_design_parse(network, &settings.design));
    return settings;
}

static vg_model *train(vg_liveness_settings settings) {
    g_auto(sample_set) set = make_samples(4);
    json_auto_t *about = json_pack("{ss s[s] sb}", "sensor", "", "attacks", "doubled", "simulated", true);
    g_autoptr(GBytes) file = NULL;
    assert_ok(vg_liveness_train(set.samples, SAMPLES, &settings, about, NULL, &file));
    vg_model *model;
    assert_ok(vg_model_open(file, VG_LIVENESS_MODEL, &model));
    return model;
}

TEST(designs_are_spelt_one_way_and_checked) {
    const char *good[] = {"whole local:contrast:7:3,4 global:contrast:7:3,4", "patches=6 grey:graded:2:3",
                          "blocks=2 grey:sign:15:5,5,4,4:1,4"};
    const char *bad[] = {"",
                         "whole",
                         "grey:sign:3",
                         "blue:sign:3:8",
                         "grey:sign:3:9",
                         "grey:sign:16:1",
                         "grey:sign:3:",
                         "grey:sign:3:2,2,2,2,2",
                         "grey:sign:3:2,2:1",
                         "grey:sign:3:2:",
                         "patches=7 grey:sign:3:2",
                         "grey:contrast:5:12,12,12"};
    vg_design design;
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        assert_ok(vg_design_parse(good[i], &design));
        g_autofree char *text = vg_design_text(&design);
        assert_string_equal(text, good[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_fails(vg_design_parse(bad[i], &design), VG_INVALID_ARGUMENT, "");
}

static float correlate(const vg_plane *map, const float *filter, int side, int x, int y) {
    float sum = 0;
    for (int tap = 0; tap < side * side; tap++)
        sum += filter[tap] * vg_plane_row(map, y - side / 2 + tap / side)[x - side / 2 + tap % side];
    return sum;
}

TEST(folded_filters_equal_plain_correlation) {
    vg_random random = vg_random_seeded(1, 0);
    g_auto(vg_image) image = texture(1, true, 21, 9);
    for (int round = 0; round < 30; round++) {
        int side = 2 + round % 7, taps = side * side, count = 1 + round % VG_MAX_FILTERS;
        g_autofree float *filters = g_new(float, count *taps);
        for (int f = 0; f < count; f++) {
            float parity = vg_random_below(&random, 2) ? 1 : -1, *filter = filters + f * taps;
            for (int tap = 0; 2 * tap < taps; tap++) {
                filter[tap] = 2 * tap + 1 == taps && parity < 0 ? 0 : vg_random_between(&random, -1, 1);
                filter[taps - 1 - tap] = parity * filter[tap];
            }
        }
        vg_bank bank;
        vg_plane responses[VG_MAX_FILTERS];
        g_auto(vg_plane) map = vg_plane_of(vg_image_view(&image), side / 2);
        vg_bank_prepare(&bank, filters, side, count);
        vg_bank_apply(&bank, &map, responses);
        for (int f = 0; f < count; f++) {
            for (int i = 0; i < 21 * 9; i++)
                assert_float_equal(vg_plane_row(&responses[f], i / 21)[i % 21],
                                   correlate(&map, filters + f * taps, side, i % 21, i / 21), 0.01);
            vg_plane_clear(&responses[f]);
        }
    }
}

TEST(global_phase_is_the_angle_of_the_dft_at_odd_and_even_sizes) {
    for (int width = 6; width <= 7; width++) {
        int height = 11 - width;
        g_auto(vg_image) image = texture(2, true, width, height);
        g_auto(vg_plane) map = vg_path_map(vg_image_view(&image), VG_PATH_GLOBAL_PHASE, 1);
        for (int at = 0; at < width * height; at++) {
            int u = at % width, v = at / width;
            double real = 0, imaginary = 0;
            for (int y = 0; y < height; y++)
                for (int x = 0; x < width; x++) {
                    double angle = -2 * M_PI * ((double)u * x / width + (double)v * y / height);
                    real += image.pixels[y * width + x] * cos(angle);
                    imaginary += image.pixels[y * width + x] * sin(angle);
                }
            assert_float_equal(remainder(vg_plane_row(&map, v)[u] - atan2(imaginary, real), 2 * M_PI), 0,
                               1e-4);
        }
    }
}

TEST(cells_share_the_foreground_evenly_and_avoid_the_background) {
    g_auto(vg_image) image = texture(3, true, 150, 140);
    for (int i = 0; i < 150 * 140; i++)
        image.pixels[i] *= abs(i % 150 - 75) + abs(i / 150 - 70) < 70;
    g_auto(vg_foreground) foreground = {0};
    assert_true(
        vg_foreground_find(vg_image_view(&image), VG_MODALITY_PALM, &(vg_design){.grid = 3}, &foreground));
    size_t areas[9] = {0};
    for (int y = 0, count; y < 140; y++)
        for (const vg_run *run = vg_foreground_row(&foreground, y, &count); count--; run++) {
            areas[run->cell] += run->to - run->from;
            assert_true(image.pixels[(y - 4) * 150 + run->from - 4] &&
                        image.pixels[(y + 4) * 150 + run->to + 3]);
        }
    for (int cell = 0; cell < 9; cell++)
        assert_in_range(areas[cell], foreground.pixels / 10, foreground.pixels / 8);
}

TEST(a_group_stays_in_one_fold) {
    g_auto(sample_set) set = make_samples(4);
    vg_liveness_settings settings = settings_for("grey:sign:3:4");
    g_auto(vg_corpus) corpus = {0}, lonely = {0};
    assert_ok(vg_corpus_gather(set.samples, SAMPLES, &settings, NULL, &corpus));
    unsigned folds[SAMPLES / 4] = {0};
    for (size_t i = 0; i < corpus.images; i++)
        for (int j = 0; j < SAMPLES; j++)
            folds[j / 4] |= (unsigned)(corpus.specimens[i].image.pixels == set.images[j].pixels)
                            << corpus.folds[i];
    for (int group = 0; group < SAMPLES / 4; group++)
        assert_int_equal(__builtin_popcount(folds[group]), 1);
    assert_fails(vg_corpus_gather(set.samples, 4, &settings, NULL, &lonely), VG_INVALID_ARGUMENT,
                 "all of one person");
}

TEST(calibration_and_threshold_match_known_distributions) {
    enum {
        COUNT = 6000
    };
    static double decisions[COUNT];
    static bool live[COUNT];
    vg_random random = vg_random_seeded(4, 0);
    for (int i = 0; i < COUNT; i++) {
        live[i] = i % 3;
        decisions[i] = (live[i] ? 2 : 0) + vg_random_normal(&random);
    }
    /* Unit Gaussians at 0 and 2 have the log odds 2x - 2, however many of each there are. */
    vg_decisions held_out = {decisions, live, COUNT};
    assert_float_equal(vg_calibrate(held_out).slope, 2, 0.15);
    assert_float_equal(vg_calibrate(held_out).offset, -2, 0.15);
    assert_float_equal(vg_bpcer_threshold(held_out, 0.05), 2 - 1.645, 0.1);
}

TEST(every_path_and_coding_learns_and_judges_any_shape) {
    const char *networks[] = {"grey:contrast:2:2", "patches=2 local:graded:4:5",
                              "blocks=2 grey:graded:3:6 global:sign:2:1", "grey:graded:3:2,2,2,2:2,4"};
    for (size_t i = 0; i < G_N_ELEMENTS(networks); i++) {
        g_autoptr(vg_model) model = train(settings_for(networks[i]));
        g_autoptr(vg_detector) detector = NULL;
        assert_ok(vg_detector_new(model, &detector));
        for (int live = 0; live < 2; live++) {
            g_auto(vg_image) image = texture(99, live, 62, 51);
            vg_liveness result;
            assert_ok(vg_detect(detector, vg_image_view(&image), 640, 480, &result));
            assert_int_equal(result.live, live);
        }
        const int sizes[][2] = {{0, 0}, {1, 1}, {2000, 1}, {1, 2000}, {9, 1700}, {1700, 9}};
        for (size_t s = 0; s < G_N_ELEMENTS(sizes); s++) {
            g_auto(vg_image) thin = texture(5, true, sizes[s][0], sizes[s][1]);
            vg_liveness result = vg_detect_any_size(detector, vg_image_view(&thin));
            assert_true(result.score >= 0 && result.score <= 1 && (s > 3 || (result.advice && !result.live)));
        }
    }
}

TEST(an_image_far_from_all_live_ones_never_passes) {
    g_autoptr(vg_model) model = train(settings_for("grey:graded:3:6"));
    g_autoptr(vg_detector) detector = NULL;
    assert_ok(vg_detector_new(model, &detector));
    g_auto(vg_image) image = vg_image_new(SIDE, SIDE);
    for (int period = 1; period < 12; period++) {
        for (int i = 0; i < SIDE * SIDE; i++)
            image.pixels[i] = 10 + 200 * (i / period % 2);
        assert_false(vg_detect_any_size(detector, vg_image_view(&image)).live);
    }
}

TEST(a_searched_model_refuses_another_sensor) {
    vg_liveness_settings settings = settings_for("grey:sign:3:4");
    settings.search = true;
    g_autoptr(vg_model) model = train(settings);
    g_autoptr(vg_detector) detector = NULL;
    assert_ok(vg_detector_new(model, &detector));
    g_auto(vg_image) image = texture(99, true, SIDE, SIDE);
    vg_liveness result;
    assert_ok(vg_detect(detector, vg_image_view(&image), 640, 480, &result));
    assert_true(result.live);
    assert_fails(vg_detect(detector, vg_image_view(&image), 768, 576, &result), VG_FAILED_PRECONDITION,
                 "another sensor");
    assert_false(result.live);
}

static void assert_refused(const vg_classifier *classifier, json_t *about, const char *words) {
    g_autoptr(GBytes) file = vg_classifier_pack(classifier, about);
    g_autoptr(vg_model) model = NULL;
    vg_detector *detector = NULL;
    assert_ok(vg_model_open(file, VG_LIVENESS_MODEL, &model));
    assert_fails(vg_detector_new(model, &detector), VG_INVALID_ARGUMENT, words);
}

TEST(nonsense_under_a_valid_checksum_is_refused) {
    g_autoptr(vg_model) model = train(settings_for("grey:sign:2:1"));
    json_auto_t *about = json_deep_copy(vg_model_about(model));
    vg_classifier good, bad;
    assert_ok(vg_classifier_unpack(model, &good));
    bad = good;
    bad.threshold = 0;
    assert_refused(&bad, about, "threshold");
    bad = good;
    bad.branches[0].mean = (const float[]){0, NAN};
    assert_refused(&bad, about, "mean0");
    bad = good;
    bad.branches[0].parameters = (const float[]){1, 2, 3, 4, 0, 0, 0};
    assert_refused(&bad, about, "neither even nor odd");
    json_object_del(about, "sensor");
    assert_refused(&good, about, "sensor");

    g_autoptr(GBytes) file = vg_model_pack(VG_LIVENESS_MODEL, 99, about, NULL, 0);
    g_autoptr(vg_model) later = NULL;
    assert_ok(vg_model_open(file, VG_LIVENESS_MODEL, &later));
    assert_fails(vg_classifier_unpack(later, &bad), VG_INVALID_ARGUMENT, "version 99");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(designs_are_spelt_one_way_and_checked),
        cmocka_unit_test(folded_filters_equal_plain_correlation),
        cmocka_unit_test(global_phase_is_the_angle_of_the_dft_at_odd_and_even_sizes),
        cmocka_unit_test(cells_share_the_foreground_evenly_and_avoid_the_background),
        cmocka_unit_test(a_group_stays_in_one_fold),
        cmocka_unit_test(calibration_and_threshold_match_known_distributions),
        cmocka_unit_test(every_path_and_coding_learns_and_judges_any_shape),
        cmocka_unit_test(an_image_far_from_all_live_ones_never_passes),
        cmocka_unit_test(a_searched_model_refuses_another_sensor),
        cmocka_unit_test(nonsense_under_a_valid_checksum_is_refused),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
