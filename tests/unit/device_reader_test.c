/* The capture loop and the lighting challenge, on the simulator. */
#include "services/capture/reader.h"
#include "services/preprocess/brightness.h"
#include "tests/support/check.h"

#include <string.h>

static vg_reader *simulator(const char *pairs) {
    g_autofree char *all = g_strconcat("width=320;height=240;", pairs, NULL);
    g_autoptr(GHashTable) settings = g_uri_parse_params(all, -1, ";", G_URI_PARAMS_NONE, NULL);
    vg_reader *reader = NULL;
    assert_ok(vg_reader_open("simulator", settings, &reader));
    return reader;
}

/* What preprocess would report. Returns the palm's level in the finished frame. */
static float measure(const vg_capture *capture, float *brightness) {
    vg_palm palm;
    assert_int_equal(capture->advice, VG_ADVICE_NONE);
    vg_palm_find(vg_image_view(&capture->best), VG_ROI_DEFAULT, &palm);
    assert_int_equal(palm.advice, VG_ADVICE_NONE);
    for (size_t i = 0; i < capture->count; i++)
        brightness[i] = vg_palm_brightness(&palm, vg_image_view(&capture->frames[i].image), 1);
    return vg_palm_brightness(&palm, vg_image_view(&capture->best), 1);
}

static bool passes(vg_reader *reader, float *brightness) {
    vg_challenge challenges[] = {vg_challenge_draw(VG_CHALLENGE_GRADED),
                                 vg_challenge_draw(VG_CHALLENGE_SWITCHED)};
    g_auto(vg_capture) capture = {0};
    assert_ok(vg_reader_capture(reader, &(vg_capture_order){.challenges = challenges}, &capture));
    assert_true(capture.challenged);
    measure(&capture, brightness);
    return vg_challenge_met(&challenges[capture.kind], brightness, capture.count);
}

/* Counts the distinct orders of the levels from `place` on, and those of them that the series meets. */
static void try_orders(vg_challenge order, size_t place, const float *series, int *orders, int *met) {
    if (place == order.count) {
        ++*orders;
        *met += vg_challenge_met(&order, series, order.count);
    }
    for (size_t i = place; i < order.count; i++) {
        bool repeated = false;
        for (size_t j = place; j < i; j++)
            repeated |= order.levels[j] == order.levels[i];
        vg_challenge next = order;
        next.levels[place] = order.levels[i];
        next.levels[i] = order.levels[place];
        if (!repeated)
            try_orders(next, place + 1, series, orders, met);
    }
}

TEST(a_replayed_sequence_meets_one_order_in_thousands) {
    g_autoptr(vg_reader) reader = simulator("room_light=0.5");
    float series[VG_CHALLENGE_MOST_LEVELS];
    assert_true(passes(reader, series));
    int orders = 0, met = 0;
    try_orders(vg_challenge_draw(VG_CHALLENGE_GRADED), 0, series, &orders, &met);
    assert_int_equal(orders, 5040);
    assert_int_equal(met, 1);

    vg_challenge switched = vg_challenge_draw(VG_CHALLENGE_SWITCHED);
    for (size_t i = 0; i < switched.count; i++)
        series[i] = 40 + 100 * switched.levels[i] + i;
    orders = met = 0;
    try_orders(switched, 0, series, &orders, &met);
    assert_int_equal(orders, 3432);
    assert_int_equal(met, 1);
}

TEST(fresh_draws_are_spread_over_all_orders) {
    enum {
        TRIES = 50000
    };
    for (vg_challenge_kind kind = 0; kind < VG_CHALLENGE_KINDS; kind++) {
        /* The series that a draw which forgot to shuffle would meet. */
        float series[VG_CHALLENGE_MOST_LEVELS];
        for (int i = 0; i < VG_CHALLENGE_MOST_LEVELS; i++)
            series[i] = 30.0f * (kind == VG_CHALLENGE_GRADED ? i : i % 2);
        int met = 0;
        for (int i = 0; i < TRIES; i++) {
            vg_challenge drawn = vg_challenge_draw(kind);
            met += vg_challenge_met(&drawn, series, drawn.count);
        }
        assert_true(met < TRIES / 1000);
    }
}

TEST(the_challenge_needs_every_frame_and_lamps_that_matter) {
    vg_challenge challenge = {4, {0, 1, 0.5f, 0.25f}};
    assert_true(vg_challenge_met(&challenge, (float[]){10, 110, 60, 35}, 4));
    assert_false(vg_challenge_met(&challenge, (float[]){10, 110, 60}, 3));
    assert_false(vg_challenge_met(&(vg_challenge){0}, NULL, 0));
    assert_false(vg_challenge_met(&challenge, (float[]){90, 90, 90, 90}, 4));
    assert_false(vg_challenge_met(&challenge, (float[]){150, 170, 160, 155}, 4));
    assert_false(vg_challenge_met(&challenge, (float[]){0, 4, 2, 1}, 4));
    assert_false(vg_challenge_met(&challenge, (float[]){10, 110, NAN, 35}, 4));
}

TEST(a_screen_fails_the_challenge_and_paper_does_not) {
    float series[VG_CHALLENGE_MOST_LEVELS];
    g_autoptr(vg_reader) screen = simulator("present=screen"), paper = simulator("present=inkjet");
    assert_false(passes(screen, series));
    assert_true(passes(paper, series));
}

TEST(room_light_is_exposed_for_and_subtracted) {
    for (int room = 0; room <= 3; room++) {
        g_autofree char *pairs = g_strdup_printf("room_light=%d", room);
        g_autoptr(vg_reader) reader = simulator(pairs);
        g_auto(vg_capture) capture = {0};
        assert_ok(vg_reader_capture(reader, &(vg_capture_order){0}, &capture));
        float raw[2] = {0}, finished = measure(&capture, raw);
        assert_int_equal(capture.count, 2);
        assert_in_range(raw[0], 90, 200);
        assert_int_equal(capture.subtracted, room > 0);
        assert_float_equal(finished / raw[0], 1.0f / (1 + room), 0.08f);
    }
}

static vg_status count_frame(void *frames) {
    return ++*(int *)frames == 100 ? vg_fail(VG_CANCELLED, "gone") : vg_ok();
}

TEST(a_still_hand_takes_nine_frames_and_none_is_older_than_the_request) {
    g_autoptr(vg_reader) reader = simulator("fps=200");
    vg_challenge challenges[] = {vg_challenge_draw(VG_CHALLENGE_GRADED)};
    int frames = -1; /* taking hold of the device checks once too */
    int64_t asked = g_get_monotonic_time();
    g_auto(vg_capture) capture = {0};
    assert_ok(vg_reader_capture(
        reader, &(vg_capture_order){.challenges = challenges, .check = count_frame, .context = &frames},
        &capture));
    assert_int_equal(frames, 9);
    assert_true(capture.frames[0].time_us > asked);
}

static vg_advice advice_of(vg_reader *reader, vg_capture_order order) {
    g_auto(vg_capture) capture = {0};
    assert_ok(vg_reader_capture(reader, &order, &capture));
    assert_int_equal(capture.best.pixels != NULL, !capture.advice);
    return capture.advice;
}

TEST(no_hand_and_a_moving_hand_get_advice) {
    g_autoptr(vg_reader) empty = simulator("present=nothing"), shaking = simulator("tremor=8");
    assert_int_equal(advice_of(empty, (vg_capture_order){0}), VG_ADVICE_NO_HAND);
    assert_int_equal(advice_of(shaking, (vg_capture_order){0}), VG_ADVICE_BLURRED);
    assert_int_equal(advice_of(empty, (vg_capture_order){VG_WANT_ANY_FRAME}), VG_ADVICE_NONE);
}

TEST(guidance_follows_a_hand_in_and_out) {
    g_autoptr(vg_reader) reader = simulator("approach=yes;linger=2");
    static const vg_advice expected[] = {VG_ADVICE_OFF_CENTRE, VG_ADVICE_NONE};
    vg_capture_order order = {.wait_ms = 60000, .guided = true, .shown = VG_ADVICE_TOO_FAR, .holder = "desk"};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_int_equal(order.shown = advice_of(reader, order), expected[i]);
    order.want = VG_WANT_REMOVAL;
    assert_int_equal(advice_of(reader, order), VG_ADVICE_NO_HAND);
    g_autoptr(vg_reader) staying = simulator("linger=1000");
    assert_int_equal(advice_of(staying, (vg_capture_order){VG_WANT_REMOVAL}), VG_ADVICE_REMOVE_HAND);
}

TEST(a_kept_device_makes_others_wait_and_a_later_turn_ends_an_earlier) {
    g_autoptr(vg_reader) reader = simulator("");
    advice_of(reader, (vg_capture_order){.holder = "door", .turn = 2, .keep = true});
    assert_true(vg_reader_examine(reader).busy);
    g_auto(vg_capture) capture = {0};
    assert_fails(vg_reader_capture(reader, &(vg_capture_order){.holder = "door", .turn = 1}, &capture),
                 VG_ABORTED, "newer call");
    advice_of(reader, (vg_capture_order){.holder = "door", .turn = 3});
    vg_reader_health health = vg_reader_examine(reader);
    assert_true(!health.busy && health.dimmable && health.lit > 4 * health.dark);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replayed_sequence_meets_one_order_in_thousands),
        cmocka_unit_test(fresh_draws_are_spread_over_all_orders),
        cmocka_unit_test(the_challenge_needs_every_frame_and_lamps_that_matter),
        cmocka_unit_test(a_screen_fails_the_challenge_and_paper_does_not),
        cmocka_unit_test(room_light_is_exposed_for_and_subtracted),
        cmocka_unit_test(a_still_hand_takes_nine_frames_and_none_is_older_than_the_request),
        cmocka_unit_test(no_hand_and_a_moving_hand_get_advice),
        cmocka_unit_test(guidance_follows_a_hand_in_and_out),
        cmocka_unit_test(a_kept_device_makes_others_wait_and_a_later_turn_ends_an_earlier),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
