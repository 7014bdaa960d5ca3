/* The ROI, on simulated hands and on frames that hold none. */
#include "common/base/random.h"
#include "common/image/warp.h"
#include "services/capture/synthetic_hand.h"
#include "services/preprocess/palm.h"
#include "tests/support/check.h"

static const vg_roi EMPTY;

static vg_palm find_in(const vg_image *frame, vg_roi_method method) {
    vg_palm palm;
    vg_palm_find(vg_image_view(frame), method, &palm);
    if (palm.advice != VG_ADVICE_NONE)
        assert_memory_equal(&palm.roi, &EMPTY, sizeof EMPTY);
    return palm;
}

static vg_palm find(vg_hand_scene scene, vg_roi_method method) {
    g_auto(vg_image) frame = vg_hand_draw(&scene);
    return find_in(&frame, method);
}

static vg_point middle_of(const vg_palm *palm) {
    return vg_axes_to_image(palm->place, VG_ROI_SIDE / 2.0f, VG_ROI_SIDE / 2.0f);
}

TEST(both_hands_are_found_and_named_at_any_angle) {
    for (int i = 0; i < 16; i++) {
        vg_side side = i % 2 ? VG_SIDE_LEFT : VG_SIDE_RIGHT;
        float degrees = 23.0f * i;
        vg_palm palm =
            find((vg_hand_scene){i, i, side, 320, 240, .steady = true, .rotation = degrees}, VG_ROI_DEFAULT);
        assert_int_equal(palm.advice, VG_ADVICE_NONE);
        assert_int_equal(palm.side, side);
        assert_true(palm.quality > 0.3f && palm.quality <= 1);
        vg_point turned = {cosf(degrees * (float)M_PI / 180), sinf(degrees * (float)M_PI / 180)};
        assert_true(vg_point_dot(vg_point_unit(palm.place.across), turned) > 0.9f);
    }
}

TEST(valleys_follow_the_hand_to_a_fraction_of_a_pixel) {
    g_auto(vg_image) frame = vg_hand_draw(&(vg_hand_scene){.identity = 3, .steady = true});
    g_auto(vg_image) moved = vg_image_new(frame.width, frame.height);
    vg_palm before = find_in(&frame, VG_ROI_DEFAULT);
    for (int i = 1; i <= 5; i++) {
        vg_point shift = {0.9f * i, -0.7f * i};
        vg_image_warp(vg_image_view(&frame), (vg_axes){shift, {1, 0}}, moved.width, moved.height,
                      moved.pixels);
        vg_palm after = find_in(&moved, VG_ROI_DEFAULT);
        for (int v = 0; v < 3; v++)
            assert_true(vg_point_distance(vg_point_step(after.hand.valleys[v], shift, 1),
                                          before.hand.valleys[v]) < 0.5f);
    }
}

TEST(the_roi_stays_put_as_the_fingers_close) {
    for (int person = 0; person < 4; person++) {
        vg_palm open =
            find((vg_hand_scene){.identity = person, .steady = true, .spread = 0.6f}, VG_ROI_DEFAULT);
        vg_palm closed =
            find((vg_hand_scene){.identity = person, .steady = true, .spread = -0.7f}, VG_ROI_DEFAULT);
        assert_int_equal(closed.advice, VG_ADVICE_NONE);
        float pixel = vg_point_length(open.place.across);
        assert_float_equal(vg_point_length(closed.place.across) / pixel, 1, 0.06);
        assert_true(vg_point_distance(middle_of(&open), middle_of(&closed)) < 10 * pixel);
    }
}

TEST(a_dark_hand_on_a_bright_background_is_found) {
    g_auto(vg_image) frame = vg_hand_draw(&(vg_hand_scene){.identity = 5});
    vg_palm usual = find_in(&frame, VG_ROI_DEFAULT);
    for (int i = 0; i < frame.width * frame.height; i++)
        frame.pixels[i] = 255 - frame.pixels[i];
    vg_palm negative = find_in(&frame, VG_ROI_DEFAULT);
    assert_int_equal(negative.advice, VG_ADVICE_NONE);
    assert_true(vg_point_distance(middle_of(&usual), middle_of(&negative)) < 4);
}

/* The gap then ends twice: at the ring, and at the valley behind it. */
TEST(a_ring_that_bridges_a_gap_is_not_taken_for_the_valley) {
    g_auto(vg_image) frame = vg_hand_draw(&(vg_hand_scene){.identity = 2, .steady = true});
    vg_palm bare = find_in(&frame, VG_ROI_DEFAULT);
    for (int i = 0; i < frame.width * frame.height; i++) {
        div_t place = div(i, frame.width);
        vg_point at = vg_axes_from_image(vg_hand_axes(&bare.hand), (vg_point){place.rem, place.quot});
        if (at.x > -0.1f && at.x < 0.7f && fabsf(at.y + 0.42f) < 0.05f)
            frame.pixels[i] = 255;
    }
    vg_palm ringed = find_in(&frame, VG_ROI_DEFAULT);
    assert_int_equal(ringed.advice, VG_ADVICE_NONE);
    for (int v = 0; v < 3; v++)
        assert_true(vg_point_distance(ringed.hand.valleys[v], bare.hand.valleys[v]) < 3);
}

TEST(each_fault_gets_its_own_advice) {
    const struct {
        vg_hand_scene scene;
        const char *advice;
    } cases[] = {
        {{.absent = true}, "no_hand"},
        {{.absent = true, .room_light = 1}, "no_hand"},
        {{.scale = 0.2f}, "too_far"},
        {{.scale = 3.5f}, "too_close"},
        {{.offset_x = 0.52f}, "off_centre"},
        {{.offset_y = 0.38f}, "off_centre"},
        {{.blur = 4}, "blurred"},
        {{.exposure = 0.06f}, "too_dark"},
        {{.exposure = 4}, "too_bright"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        vg_hand_scene scene = cases[i].scene;
        scene.steady = true;
        assert_string_equal(vg_advice_name(find(scene, VG_ROI_DEFAULT).advice), cases[i].advice);
    }
}

TEST(a_mitten_is_asked_to_spread_its_fingers) {
    g_auto(vg_image) frame = vg_image_new(320, 240);
    for (int y = 0; y < 240; y++)
        for (int x = 0; x < 320; x++) {
            bool hand = hypotf((x - 160) / 42.0f, (y - 115) / 90.0f) < 1;
            bool wrist = y > 150 && abs(x - 160)<26, thumb = x> 160 && x < 240 && abs(x + y - 350) < 16;
            frame.pixels[y * 320 + x] = hand || wrist || thumb ? 140 : 15;
        }
    assert_int_equal(find_in(&frame, VG_ROI_DEFAULT).advice, VG_ADVICE_SPREAD_FINGERS);
}

static uint8_t handless_pixel(int kind, float period, int x, int y, vg_random *random) {
    switch (kind) {
    case 0: /* blank */
        return (uint8_t)(period * 6);
    case 1: /* noise */
        return (uint8_t)vg_random_below(random, (uint32_t)period * 6);
    case 2: /* stripes */
        return (uint8_t)(128 + 100 * sinf((x * 0.8f + y * 0.6f) * 6 / period));
    case 3: /* a comb */
        return y > 120 || (int)(x / period) % 2 ? 180 : 10;
    default: /* a chequer */
        return ((int)(x / period) + (int)(y / period)) % 2 ? 220 : 20;
    }
}

TEST(frames_without_a_hand_never_give_an_roi) {
    vg_random random = vg_random_seeded(7, 0);
    g_auto(vg_image) frame = vg_image_new(320, 240);
    for (int kind = 0; kind < 5; kind++)
        for (int period = 3; period < 43; period += 13) {
            for (int i = 0; i < 320 * 240; i++)
                frame.pixels[i] = handless_pixel(kind, period, i % 320, i / 320, &random);
            assert_int_not_equal(find_in(&frame, VG_ROI_DEFAULT).advice, VG_ADVICE_NONE);
            assert_int_not_equal(find_in(&frame, VG_ROI_PAPER).advice, VG_ADVICE_NONE);
        }
}

TEST(frames_of_odd_shapes_are_safe) {
    const int sizes[][2] = {{1, 1}, {2, 900}, {47, 47}, {48, 48}, {8192, 48}, {49, 3000}};
    vg_random random = vg_random_seeded(8, 0);
    for (size_t s = 0; s < G_N_ELEMENTS(sizes); s++) {
        g_auto(vg_image) frame = vg_image_new(sizes[s][0], sizes[s][1]);
        for (int i = 0; i < frame.width * frame.height; i++)
            frame.pixels[i] = (uint8_t)vg_random_next(&random);
        assert_int_equal(find_in(&frame, VG_ROI_DEFAULT).advice, VG_ADVICE_NO_HAND);
        vg_roi roi;
        vg_roi_from_image(vg_image_view(&frame), &roi);
        assert_null(memchr(roi.pixels, 0, sizeof roi.pixels));
    }
}

TEST(a_padded_stride_changes_nothing) {
    g_auto(vg_image) wide = vg_hand_draw(&(vg_hand_scene){.identity = 6, .steady = true});
    vg_view part = vg_view_part(vg_image_view(&wide), (vg_box){30, 0, 571, 480});
    g_auto(vg_image) packed = vg_image_copy(part);
    vg_palm padded, expected = find_in(&packed, VG_ROI_DEFAULT);
    vg_palm_find(part, VG_ROI_DEFAULT, &padded);
    assert_int_equal(padded.advice, VG_ADVICE_NONE);
    assert_memory_equal(&padded.roi, &expected.roi, sizeof padded.roi);
}

TEST(the_paper_s_square_stands_on_the_outer_valleys) {
    for (int degrees = 0; degrees < 360; degrees += 90) {
        g_auto(vg_image) frame =
            vg_hand_draw(&(vg_hand_scene){.identity = 1, .steady = true, .rotation = degrees});
        vg_palm ours = find_in(&frame, VG_ROI_DEFAULT), paper = find_in(&frame, VG_ROI_PAPER);
        assert_int_equal(paper.advice, VG_ADVICE_NONE);
        vg_point corners[4];
        vg_palm_corners(&paper, corners);
        assert_true(vg_point_distance(corners[0], ours.hand.valleys[0]) < 8);
        assert_true(vg_point_distance(corners[1], ours.hand.valleys[2]) < 8);
        assert_non_null(memchr(paper.roi.pixels, 1, sizeof paper.roi.pixels));
        assert_non_null(memchr(paper.roi.pixels, 255, sizeof paper.roi.pixels));
    }
}

TEST(the_texture_is_the_frame_s_own_pixels) {
    g_auto(vg_image) frame = vg_hand_draw(&(vg_hand_scene){.identity = 4, .steady = true, .rotation = 30});
    vg_palm palm = find_in(&frame, VG_ROI_DEFAULT);
    g_auto(vg_image) texture = vg_palm_texture(vg_image_view(&frame), &palm);
    vg_view source = vg_view_part(vg_image_view(&frame), vg_view_bounds(vg_image_view(&frame), palm.place,
                                                                        VG_ROI_SIDE, VG_ROI_SIDE, 0));
    int kept = 0;
    for (int y = 0; y < texture.height; y++)
        for (int x = 0; x < texture.width; x++) {
            uint8_t value = texture.pixels[y * texture.width + x];
            assert_true(value == 0 || value == vg_view_row(source, y)[x]);
            kept += value > 0;
        }
    float area = sizeof palm.roi.pixels * vg_point_dot(palm.place.across, palm.place.across);
    assert_true(kept > 0.9f * area && kept < 1.01f * area);
}

TEST(a_ready_cut_roi_is_resized_and_judged) {
    vg_palm palm = find((vg_hand_scene){.identity = 9}, VG_ROI_PAPER);
    vg_roi roi;
    assert_int_equal(vg_roi_from_image(vg_roi_view(&palm.roi), &roi), VG_ADVICE_NONE);
    assert_memory_equal(&roi, &palm.roi, sizeof roi);
    const int greys[] = {0, 120, 255};
    const vg_advice advice[] = {VG_ADVICE_TOO_DARK, VG_ADVICE_NO_PATTERN, VG_ADVICE_TOO_BRIGHT};
    g_auto(vg_image) flat = vg_image_new(180, 200);
    for (int i = 0; i < 3; i++) {
        memset(flat.pixels, greys[i], (size_t)180 * 200);
        assert_int_equal(vg_roi_from_image(vg_image_view(&flat), &roi), advice[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_hands_are_found_and_named_at_any_angle),
        cmocka_unit_test(valleys_follow_the_hand_to_a_fraction_of_a_pixel),
        cmocka_unit_test(the_roi_stays_put_as_the_fingers_close),
        cmocka_unit_test(a_dark_hand_on_a_bright_background_is_found),
        cmocka_unit_test(a_ring_that_bridges_a_gap_is_not_taken_for_the_valley),
        cmocka_unit_test(each_fault_gets_its_own_advice),
        cmocka_unit_test(a_mitten_is_asked_to_spread_its_fingers),
        cmocka_unit_test(frames_without_a_hand_never_give_an_roi),
        cmocka_unit_test(frames_of_odd_shapes_are_safe),
        cmocka_unit_test(a_padded_stride_changes_nothing),
        cmocka_unit_test(the_paper_s_square_stands_on_the_outer_valleys),
        cmocka_unit_test(the_texture_is_the_frame_s_own_pixels),
        cmocka_unit_test(a_ready_cut_roi_is_resized_and_judged),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
