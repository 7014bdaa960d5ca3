#include "common/base/random.h"
#include "common/image/warp.h"
#include "tests/support/check.h"

/* Linear, so that averaging and interpolation both leave its values as they are. */
static vg_image ramp(int width, int height) {
    vg_image image = vg_image_new(width, height);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            image.pixels[y * width + x] = (uint8_t)(x + y);
    return image;
}

TEST(shrinking_averages_whole_blocks) {
    g_auto(vg_image) source = ramp(101, 67);
    for (int factor = 1; factor <= 9; factor++) {
        g_auto(vg_image) small = vg_image_shrink(vg_image_view(&source), factor);
        assert_int_equal(small.width, 101 / factor);
        assert_int_equal(small.height, 67 / factor);
        for (int y = 0; y < small.height; y++)
            for (int x = 0; x < small.width; x++)
                assert_int_equal(small.pixels[y * small.width + x], (x + y) * factor + factor - 1);
    }
}

TEST(a_warp_shows_the_place_its_axes_name) {
    g_auto(vg_image) source = ramp(128, 128);
    vg_random random = vg_random_seeded(1, 0);
    for (int trial = 0; trial < 50; trial++) {
        float angle = vg_random_between(&random, 0, 7), scale = vg_random_between(&random, 0.3f, 4.4f);
        vg_axes axes = {{63.3f, 64.1f}, {scale * cosf(angle), scale * sinf(angle)}};
        uint8_t pixels[8][8];
        vg_image_warp(vg_image_view(&source), axes, 8, 8, pixels[0]);
        for (int i = 0; i < 64; i++) {
            int x = i % 8, y = i / 8;
            vg_point at = vg_axes_to_image(axes, x, y);
            assert_float_equal(pixels[y][x], at.x + at.y, 0.51);
            assert_float_equal(vg_axes_from_image(axes, at).y, y, 1e-3);
        }
    }
}

TEST(a_warp_does_not_alias) {
    g_auto(vg_image) stripes = vg_image_new(200, 200);
    for (int i = 0; i < 200 * 200; i++)
        stripes.pixels[i] = i % 2 ? 200 : 0;
    uint8_t pixels[20 * 20];
    vg_image_warp(vg_image_view(&stripes), (vg_axes){{40, 40}, {4, 0.3f}}, 20, 20, pixels);
    for (size_t i = 0; i < sizeof pixels; i++)
        assert_int_equal(pixels[i], 100);
}

TEST(the_edge_carries_on_whatever_the_axes) {
    const vg_axes wild[] = {
        {{-1e6f, 1e6f}, {1, 0}}, {{0, 0}, {1e9f, 0}}, {{NAN, 0}, {NAN, 1}}, {{2, 2}, {0, 0}}};
    for (int side = 1; side <= 300; side *= 3)
        for (size_t i = 0; i < G_N_ELEMENTS(wild); i++) {
            g_auto(vg_image) flat = vg_image_new(side, 5);
            memset(flat.pixels, 77, (size_t)side * 5);
            uint8_t pixels[70 * 2];
            vg_image_warp(vg_image_view(&flat), wild[i], 70, 2, pixels);
            for (size_t j = 0; j < sizeof pixels; j++)
                assert_int_equal(pixels[j], 77);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shrinking_averages_whole_blocks),
        cmocka_unit_test(a_warp_shows_the_place_its_axes_name),
        cmocka_unit_test(a_warp_does_not_alias),
        cmocka_unit_test(the_edge_carries_on_whatever_the_axes),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
