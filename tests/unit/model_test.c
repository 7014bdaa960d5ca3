#include "common/model/model.h"
#include "tests/support/check.h"

static const float WEIGHTS[] = {1.5f, -2, 3};

static GBytes *small_model(void) {
    json_auto_t *about = json_pack("{ss}", "sensor", "lobby");
    vg_model_array arrays[] = {{"tag", "x", 1}, {"weights", WEIGHTS, sizeof WEIGHTS}};
    return vg_model_pack("liveness", 3, about, arrays, 2);
}

TEST(what_is_packed_is_read_back) {
    g_autoptr(GBytes) bytes = small_model();
    g_autoptr(vg_model) model = NULL;
    assert_ok(vg_model_open(bytes, "liveness", &model));
    assert_int_equal(vg_model_version(model), 3);
    assert_string_equal(json_string_value(json_object_get(vg_model_about(model), "sensor")), "lobby");
    const void *weights;
    assert_ok(vg_model_get(model, "weights", sizeof WEIGHTS, &weights));
    assert_memory_equal(weights, WEIGHTS, sizeof WEIGHTS);
    assert_fails(vg_model_get(model, "weights", 4, &weights), VG_INVALID_ARGUMENT, "wrong size");
    assert_fails(vg_model_get(model, "bias", 4, &weights), VG_INVALID_ARGUMENT, "bias");
}

TEST(another_kind_is_named) {
    g_autoptr(GBytes) bytes = small_model();
    vg_model *model = NULL;
    assert_fails(vg_model_open(bytes, "projection", &model), VG_INVALID_ARGUMENT, "this is a liveness model");
}

TEST(every_changed_byte_and_every_cut_is_refused) {
    g_autoptr(GBytes) bytes = small_model();
    size_t size = g_bytes_get_size(bytes);
    for (size_t i = 0; i < size; i++) {
        uint8_t *copy = g_memdup2(g_bytes_get_data(bytes, NULL), size);
        copy[i] ^= 1;
        g_autoptr(GBytes) changed = g_bytes_new_take(copy, size);
        g_autoptr(GBytes) cut = g_bytes_new_from_bytes(bytes, 0, i);
        vg_model *model = NULL;
        assert_fails(vg_model_open(changed, "liveness", &model), VG_INVALID_ARGUMENT, "model");
        assert_fails(vg_model_open(cut, "liveness", &model), VG_INVALID_ARGUMENT, "model");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_packed_is_read_back),
        cmocka_unit_test(another_kind_is_named),
        cmocka_unit_test(every_changed_byte_and_every_cut_is_refused),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
