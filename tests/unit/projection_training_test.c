#include "services/feature/training.h"
#include "tests/support/palms.h"

enum {
    ROIS = 2 * VG_TRAINING_FEWEST_PALMS
};

/* Palm i / `each` is shown by every ROI i, and all ROIs are this one. */
static vg_status train_on_copies(vg_roi roi, size_t count, size_t each, vg_training_options options) {
    g_autofree vg_roi *rois = g_new(vg_roi, ROIS);
    uint32_t palms[ROIS];
    for (size_t i = 0; i < ROIS; i++) {
        rois[i] = roi;
        palms[i] = i / each;
    }
    g_autoptr(GBytes) file = NULL;
    g_autoptr(vg_model) model = NULL;
    vg_projection projection;
    VG_TRY(vg_projection_train(rois, palms, count, &options, NULL, &file));
    VG_TRY(vg_model_open(file, VG_PROJECTION_MODEL, &model));
    return vg_projection_of(model, &projection);
}

TEST(too_little_data_is_named) {
    vg_roi roi = vg_test_roi(1, 0);
    vg_training_options options = vg_training_defaults();
    assert_fails(train_on_copies(roi, 0, 2, options), VG_INVALID_ARGUMENT, "there are 0");
    assert_fails(train_on_copies(roi, ROIS - 1, 2, options), VG_INVALID_ARGUMENT, "there are 29");
    assert_fails(train_on_copies(roi, ROIS, 1, options), VG_INVALID_ARGUMENT, "two images");
    assert_fails(train_on_copies((vg_roi){0}, ROIS, 2, options), VG_INVALID_ARGUMENT, "vein pattern");
}

TEST(one_palm_under_many_names_is_refused) {
    vg_training_options options = vg_training_defaults();
    options.preset = VG_MATCH_PAPER;
    assert_fails(train_on_copies(vg_test_roi(1, 0), ROIS, 2, options), VG_INVALID_ARGUMENT, "labels");
}

TEST(senseless_settings_are_refused) {
    vg_training_options options[3] = {vg_training_defaults(), vg_training_defaults(), vg_training_defaults()};
    options[0].subspace.beta = -1;
    options[1].subspace.dimensions = VG_VECTOR_BYTES + 1;
    options[2].subspace.neighbours = 0;
    const char *const words[] = {"beta", "dimensions", "neighbours"};
    for (int i = 0; i < 3; i++)
        assert_fails(train_on_copies((vg_roi){0}, ROIS, 2, options[i]), VG_INVALID_ARGUMENT, words[i]);
}

TEST(a_large_set_is_sampled_by_whole_palms_from_all_over) {
    enum {
        PALMS = 5300,
        EACH = 10
    };
    g_autofree uint32_t *palms = g_new(uint32_t, PALMS * EACH);
    for (int i = 0; i < PALMS * EACH; i++)
        palms[i] = i % PALMS;
    g_autoptr(GArray) sample = vg_training_sample(palms, (size_t)PALMS * EACH);
    assert_int_equal(sample->len, VG_TRAINING_MOST_ROIS);
    const size_t *chosen = (const size_t *)sample->data;
    size_t late = 0;
    for (guint i = 0; i < sample->len; i++) {
        assert_int_equal(palms[chosen[i]], palms[chosen[i - i % EACH]]);
        late += palms[chosen[i]] >= PALMS / 2;
    }
    assert_in_range(late, sample->len * 2 / 5, sample->len * 3 / 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(too_little_data_is_named),
        cmocka_unit_test(one_palm_under_many_names_is_refused),
        cmocka_unit_test(senseless_settings_are_refused),
        cmocka_unit_test(a_large_set_is_sampled_by_whole_palms_from_all_over),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
