#include "common/base/random.h"
#include "services/capture/synthetic_hand.h"
#include "services/preprocess/crop.h"
#include "tests/support/check.h"

enum {
    HEADER = 8,
    LANDMARK_BYTES = 69 * 4,
};

static GBytes *crop_of(vg_hand_scene scene, vg_roi_method method, vg_palm *palm) {
    g_auto(vg_image) frame = vg_hand_draw(&scene);
    vg_palm_find(vg_image_view(&frame), method, palm);
    assert_int_equal(palm->advice, VG_ADVICE_NONE);
    return vg_crop_pack(vg_image_view(&frame), palm);
}

/* At most one pixel in a hundred differs by more than `tolerance`. */
static void assert_recut(vg_hand_scene scene, vg_roi_method method, int tolerance) {
    vg_palm palm;
    g_autoptr(GBytes) crop = crop_of(scene, method, &palm);
    assert_true(g_bytes_get_size(crop) <= 64 << 10);
    vg_roi roi;
    assert_ok(vg_crop_to_roi(g_bytes_get_data(crop, NULL), g_bytes_get_size(crop), &roi));
    size_t different = 0;
    for (size_t i = 0; i < sizeof roi.pixels; i++)
        different += abs(roi.pixels[i] - palm.roi.pixels[i]) > tolerance;
    assert_in_range(different, 0, sizeof roi.pixels / 100);
}

TEST(a_crop_gives_its_roi_back) {
    assert_recut((vg_hand_scene){.identity = 1, .rotation = 130}, VG_ROI_DEFAULT, 1);
    assert_recut((vg_hand_scene){.identity = 2, .side = VG_SIDE_LEFT, .width = 1280, .height = 960},
                 VG_ROI_DEFAULT, 1);
    assert_recut((vg_hand_scene){.identity = 3, .steady = true, .offset_y = 0.25f}, VG_ROI_DEFAULT, 1);
    assert_recut((vg_hand_scene){.identity = 1, .steady = true}, VG_ROI_PAPER, 24);
}

TEST(a_damaged_crop_is_refused) {
    vg_palm palm;
    g_autoptr(GBytes) crop = crop_of((vg_hand_scene){0}, VG_ROI_DEFAULT, &palm);
    size_t size = g_bytes_get_size(crop);
    g_autofree uint8_t *bytes = g_memdup2(g_bytes_get_data(crop, NULL), size);
    vg_roi roi;
    for (size_t length = 0; length < size; length = length * 2 + 1) {
        g_autofree uint8_t *cut = g_memdup2(bytes, length);
        assert_fails(vg_crop_to_roi(cut, length, &roi), VG_DATA_LOSS, "damaged");
    }
    for (int i = 0; i < HEADER; i++) {
        bytes[i] ^= 0x40;
        assert_fails(vg_crop_to_roi(bytes, size, &roi), i == 4 ? VG_FAILED_PRECONDITION : VG_DATA_LOSS,
                     i == 4 ? "version 65" : "damaged");
        bytes[i] ^= 0x40;
    }
    memset(bytes + HEADER, 0, LANDMARK_BYTES);
    assert_fails(vg_crop_to_roi(bytes, size, &roi), VG_DATA_LOSS, "landmarks");
}

TEST(no_landmarks_can_make_it_read_astray) {
    vg_palm palm;
    g_autoptr(GBytes) crop = crop_of((vg_hand_scene){0}, VG_ROI_DEFAULT, &palm);
    size_t size = g_bytes_get_size(crop);
    vg_random random = vg_random_seeded(5, 0);
    int refused = 0;
    for (int trial = 0; trial < 200; trial++) {
        g_autofree uint8_t *bytes = g_memdup2(g_bytes_get_data(crop, NULL), size);
        for (int i = 0; i < 20; i++)
            bytes[HEADER + vg_random_below(&random, LANDMARK_BYTES)] = (uint8_t)vg_random_next(&random);
        vg_roi roi;
        refused += vg_crop_to_roi(bytes, size, &roi).code == VG_DATA_LOSS;
    }
    assert_in_range(refused, 1, 199);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crop_gives_its_roi_back),
        cmocka_unit_test(a_damaged_crop_is_refused),
        cmocka_unit_test(no_landmarks_can_make_it_read_astray),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
