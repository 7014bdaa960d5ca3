#include "services/capture/synthetic_hand.h"
#include "services/preprocess/palm.h"
#include "tests/support/check.h"

#include <math.h>

enum {
    WIDTH = 320,
    HEIGHT = 240,
    SKIN = 45, /* brighter than any background in a dark room */
};

static vg_image draw(vg_hand_scene scene) {
    scene.width = WIDTH;
    scene.height = HEIGHT;
    return vg_hand_draw(&scene);
}

typedef struct {
    double area, x, y; /* of the pixels that are skin */
    double mean, steepest;
    int left, right, top;
} measures;

static measures measure(vg_hand_scene scene) {
    g_auto(vg_image) image = draw(scene);
    measures found = {.left = WIDTH, .top = HEIGHT};
    for (int y = 0; y < HEIGHT; y++) {
        const uint8_t *row = image.pixels + y * WIDTH;
        for (int x = 0; x < WIDTH; x++) {
            found.mean += (double)row[x] / (WIDTH * HEIGHT);
            found.steepest = MAX(found.steepest, x ? row[x] - row[x - 1] : 0);
            if (row[x] < SKIN)
                continue;
            found.area++;
            found.x += (x - found.x) / found.area;
            found.y += (y - found.y) / found.area;
            found.left = MIN(found.left, x);
            found.right = MAX(found.right, x);
            found.top = MIN(found.top, y);
        }
    }
    return found;
}

TEST(a_scene_repeats_exactly) {
    vg_hand_scene scene = {.identity = 5, .capture = 9};
    g_auto(vg_image) first = draw(scene), again = draw(scene);
    assert_memory_equal(first.pixels, again.pixels, WIDTH * HEIGHT);
}

TEST(the_thumb_is_on_the_side_that_a_camera_sees_it) {
    for (uint64_t identity = 0; identity < 5; identity++) {
        measures left = measure((vg_hand_scene){identity, .side = VG_SIDE_LEFT, .steady = true});
        measures right = measure((vg_hand_scene){identity, .side = VG_SIDE_RIGHT, .steady = true});
        assert_true(left.x - left.left > left.right - left.x);
        assert_true(right.x - right.left < right.right - right.x);
    }
}

TEST(overrides_move_the_hand) {
    measures plain = measure((vg_hand_scene){.steady = true});
    measures moved = measure((vg_hand_scene){.steady = true, .offset_x = 0.1f, .offset_y = 0.05f});
    assert_float_equal(moved.x - plain.x, 0.1f * WIDTH, 2);
    assert_float_equal(moved.top - plain.top, 0.05f * HEIGHT, 1);
    measures small = measure((vg_hand_scene){.steady = true, .scale = 0.5f});
    assert_float_equal(small.right - small.left, (plain.right - plain.left) / 2.0f, 3);
    /* A quarter turn clockwise points the fingers right, and the arm leaves on the left. */
    measures turned = measure((vg_hand_scene){.steady = true, .rotation = 90});
    assert_int_equal(turned.left, 0);
    assert_float_equal(turned.right - WIDTH / 2.0f, HEIGHT / 2.0f - plain.top, 2);
    assert_true(measure((vg_hand_scene){.steady = true, .spread = 1}).left < plain.left - 5);
    assert_true(measure((vg_hand_scene){.steady = true, .spread = -1}).left > plain.left + 5);
    assert_true(measure((vg_hand_scene){.absent = true}).area == 0);
    assert_true(measure((vg_hand_scene){.steady = true, .blur = 3}).steepest < plain.steepest / 2);
}

TEST(lamps_and_room_light_add_up) {
    double dark = measure((vg_hand_scene){.dimming = 1}).mean, lit = measure((vg_hand_scene){0}).mean - dark;
    assert_true(dark < 5 && lit > 20);
    assert_float_equal(measure((vg_hand_scene){.dimming = 0.75f}).mean - dark, lit / 4, 0.1);
    assert_float_equal(measure((vg_hand_scene){.exposure = 0.5f}).mean - dark, lit / 2, 0.1);
    double room = measure((vg_hand_scene){.room_light = 0.2f, .dimming = 1}).mean;
    assert_true(room > dark + 10);
    assert_float_equal(measure((vg_hand_scene){.room_light = 0.2f}).mean - room, lit, 0.1);
}

TEST(any_size_and_extreme_overrides_are_drawn) {
    static const vg_hand_scene scenes[] = {
        {.width = 1, .height = 1},
        {.width = 3, .height = 900, .scale = 1e-3f, .spread = 50},
        {.width = 33, .height = 17, .scale = 100, .offset_x = -40, .exposure = 1e4f},
        {.width = 64, .height = 64, .blur = 8, .rotation = 1e5f, .dimming = 9, .room_light = -1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++) {
        g_auto(vg_image) image = vg_hand_draw(&scenes[i]);
        assert_true(image.width == scenes[i].width && image.height == scenes[i].height);
    }
}

enum {
    BLOCK = 4,
    BLOCKS = VG_ROI_SIDE / BLOCK,
    INSET = 4, /* blocks, to stay clear of the outline */
};

/* Where the palm's ROI is darker than its surroundings: a matcher too plain to share a fault with ours. */
static void find_pattern(vg_hand_scene scene, bool dark[BLOCKS][BLOCKS]) {
    g_auto(vg_image) image = draw(scene);
    vg_palm palm;
    vg_palm_find(vg_image_view(&image), VG_ROI_DEFAULT, &palm);
    assert_int_equal(palm.advice, VG_ADVICE_NONE);
    int sums[BLOCKS][BLOCKS] = {0};
    for (int i = 0; i < VG_ROI_SIDE * VG_ROI_SIDE; i++)
        sums[i / VG_ROI_SIDE / BLOCK][i % VG_ROI_SIDE / BLOCK] += palm.roi.pixels[i];
    for (int y = INSET; y < BLOCKS - INSET; y++)
        for (int x = INSET; x < BLOCKS - INSET; x++)
            dark[y][x] = 4 * sums[y][x] < sums[y - 2][x] + sums[y + 2][x] + sums[y][x - 2] + sums[y][x + 2];
}

static double agreement(vg_hand_scene one, vg_hand_scene other) {
    bool first[BLOCKS][BLOCKS], second[BLOCKS][BLOCKS];
    find_pattern(one, first);
    find_pattern(other, second);
    double same = 0;
    for (int y = INSET; y < BLOCKS - INSET; y++)
        for (int x = INSET; x < BLOCKS - INSET; x++)
            same += first[y][x] == second[y][one.side == other.side ? x : BLOCKS - 1 - x];
    return same / pow(BLOCKS - 2 * INSET, 2);
}

TEST(a_palm_is_like_itself_and_unlike_any_other) {
    enum {
        PEOPLE = 8
    };
    double itself = 0, stranger = 0, other_hand = 0;
    for (uint64_t person = 0; person < PEOPLE; person++) {
        vg_hand_scene scene = {person, 0, VG_SIDE_LEFT};
        itself += agreement(scene, (vg_hand_scene){person, 1, VG_SIDE_LEFT}) / PEOPLE;
        stranger += agreement(scene, (vg_hand_scene){person + 1, 0, VG_SIDE_LEFT}) / PEOPLE;
        other_hand += agreement(scene, (vg_hand_scene){person, 0, VG_SIDE_RIGHT}) / PEOPLE;
    }
    assert_true(itself > 0.62 && itself < 0.9);
    assert_float_equal(stranger, 0.5, 0.06);
    assert_float_equal(other_hand, 0.5, 0.06);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scene_repeats_exactly),
        cmocka_unit_test(the_thumb_is_on_the_side_that_a_camera_sees_it),
        cmocka_unit_test(overrides_move_the_hand),
        cmocka_unit_test(lamps_and_room_light_add_up),
        cmocka_unit_test(any_size_and_extreme_overrides_are_drawn),
        cmocka_unit_test(a_palm_is_like_itself_and_unlike_any_other),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
