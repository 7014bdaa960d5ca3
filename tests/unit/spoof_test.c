#include "common/spoof/spoof.h"
#include "tests/support/check.h"

#include <math.h>
#include <string.h>

static vg_image flat(int width, int height) {
    vg_image image = vg_image_new(width, height);
    memset(image.pixels, 120, (size_t)width * height);
    return image;
}

/* The deviation as a share of the mean. It clears the image. */
static double roughness(vg_image image) {
    double sum = 0, squares = 0, count = image.width * image.height;
    for (int i = 0; i < count; i++) {
        sum += image.pixels[i];
        squares += image.pixels[i] * image.pixels[i];
    }
    vg_image_clear(&image);
    return sqrt(squares * count / (sum * sum) - 1);
}

TEST(every_medium_adds_more_texture_than_the_camera_but_keeps_the_picture) {
    g_auto(vg_image) frame = flat(48, 40);
    for (uint64_t seed = 0; seed < 20; seed++) {
        assert_true(roughness(vg_spoof_recapture(vg_image_view(&frame), seed)) < 0.015);
        for (vg_spoof_kind kind = 0; kind < VG_SPOOF_KINDS; kind++)
            assert_in_range(1000 * roughness(vg_spoof_simulate(vg_image_view(&frame), kind, seed)), 15, 130);
    }
}

TEST(any_size_comes_back_the_same_size_and_repeats) {
    const int sizes[][2] = {{1, 1}, {1, 30}, {30, 1}, {3, 4}, {33, 17}};
    for (uint64_t seed = 0; seed < 60; seed++) {
        const int *size = sizes[seed % G_N_ELEMENTS(sizes)];
        g_auto(vg_image) frame = flat(size[0], size[1]);
        vg_spoof_kind kind = seed % VG_SPOOF_KINDS;
        vg_image (*simulate)(vg_view, vg_spoof_kind, uint64_t) =
            seed % 3 ? vg_spoof_simulate_faint : vg_spoof_simulate;
        g_auto(vg_image) first = simulate(vg_image_view(&frame), kind, seed),
                         again = simulate(vg_image_view(&frame), kind, seed);
        g_auto(vg_image) saved = vg_spoof_compress(vg_image_view(&first), seed);
        assert_true(saved.width == size[0] && saved.height == size[1]);
        assert_memory_equal(first.pixels, again.pixels, (size_t)size[0] * size[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_medium_adds_more_texture_than_the_camera_but_keeps_the_picture),
        cmocka_unit_test(any_size_comes_back_the_same_size_and_repeats),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
