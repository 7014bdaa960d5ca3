#include "services/capture/loop/take.h"

#include "common/base/simd.h"

enum {
    GRACE_LOOKS = 6,   /* past the deadline, for a hand that is about to be taken */
    STEADY_LOOKS = 2,  /* before advice is worth showing */
    REMOVAL_LOOKS = 3, /* so that a hand which is missed once does not get a second decision */
};

/* How far a valley may move, in spans (about 55 mm): between two looks, and over the whole burst. */
static const float STILL = 0.035f, STAYED = 0.12f;

/* Subtraction adds noise, so it needs room light worth removing. It also needs lamps that made a difference.
 * Both are shares of the lit palm's level that remain in the dark. The second is laxer than the challenge, so
 * that a picture with light of its own is either subtracted away or fails. */
static const float LEAST_ROOM = 0.12f, MOST_ROOM = 0.88f;

static float movement(const vg_hand *from, const vg_hand *to) {
    float furthest = 0;
    for (int i = 0; i < 3; i++)
        furthest = MAX(furthest, vg_point_distance(from->valleys[i], to->valleys[i]));
    return furthest / vg_point_length(vg_hand_axes(from).across);
}

static bool same_size(const vg_image *a, const vg_image *b) {
    return a->width == b->width && a->height == b->height;
}

static int64_t deadline_of(const vg_capture_order *order) {
    return g_get_monotonic_time() + order->wait_ms * G_TIME_SPAN_MILLISECOND;
}

static void swap_looks(vg_look *a, vg_look *b) {
    vg_look kept = *a;
    *a = *b;
    *b = kept;
}

/* Ends with advice in *last, or with a well-exposed hand that was in the same place a frame earlier. */
static vg_status await_still_hand(vg_rig *rig, const vg_capture_order *order, vg_look *last) {
    int64_t deadline = deadline_of(order);
    vg_advice said = VG_ADVICE_NONE;
    bool exposed = false;
    last->advice = VG_ADVICE_NO_HAND;
    for (int steady = 0, late = 0;;) {
        VG_TRY(order->check(order->context));
        g_auto(vg_look) look = {0};
        bool changed, was_exposed = exposed;
        VG_TRY(vg_rig_look(rig, &look));
        VG_TRY(vg_rig_meter(rig, &look, &changed));
        exposed = !changed;
        bool twice = !look.advice && !last->advice,
             still = twice && movement(&last->hand, &look.hand) < STILL;
        if (still && exposed) {
            if (!was_exposed || look.hand.blur <= last->hand.blur)
                swap_looks(last, &look);
            return vg_ok();
        }
        vg_advice advice = twice && !still ? VG_ADVICE_BLURRED : look.advice;
        steady = advice == said ? steady + 1 : 1;
        said = advice;
        swap_looks(last, &look);
        late += g_get_monotonic_time() >= deadline;
        bool news = order->guided && advice != order->shown && steady >= STEADY_LOOKS;
        if ((advice && exposed && (late || news)) || late > GRACE_LOOKS) {
            last->advice = advice ? advice : VG_ADVICE_BLURRED;
            return vg_ok();
        }
        if (advice && advice != VG_ADVICE_BLURRED && exposed)
            VG_TRY(vg_rig_rest(rig));
    }
}

static vg_status await_removal(vg_rig *rig, const vg_capture_order *order, vg_advice *advice) {
    int64_t deadline = deadline_of(order);
    *advice = VG_ADVICE_REMOVE_HAND;
    for (int empty = 0; empty < REMOVAL_LOOKS;) {
        VG_TRY(order->check(order->context));
        g_auto(vg_look) look = {0};
        VG_TRY(vg_rig_look(rig, &look));
        /* Any advice counts: a bright object in the background may draw some for ever. */
        empty = look.advice ? empty + 1 : 0;
        if (!empty && g_get_monotonic_time() >= deadline)
            return vg_ok();
        VG_TRY(vg_rig_rest(rig));
    }
    *advice = VG_ADVICE_NO_HAND;
    return vg_ok();
}

static void keep_frame(vg_capture *capture, vg_frame *frame) {
    if (frame->image.pixels)
        capture->frames[capture->count++] = *frame;
    frame->image = (vg_image){0};
}

static vg_status shoot_burst(vg_rig *rig, const vg_capture_order *order, vg_capture *capture) {
    static const vg_challenge LIT_THEN_DARK = {2, {1, 0}};
    capture->challenged = order->challenges != NULL;
    capture->kind = vg_lights_dimmable(rig->lights) ? VG_CHALLENGE_GRADED : VG_CHALLENGE_SWITCHED;
    const vg_challenge *pattern = order->challenges ? &order->challenges[capture->kind] : &LIT_THEN_DARK;
    for (size_t i = 0; i < pattern->count; i++) {
        VG_TRY(order->check(order->context));
        g_auto(vg_look) look = {0};
        VG_TRY(vg_rig_shoot(rig, pattern->levels[i], &look));
        keep_frame(capture, &look.frame);
    }
    return vg_rig_light(rig, 0);
}

VG_HOT static void subtract(uint8_t *restrict lit, const uint8_t *restrict dark, size_t count) {
    for (size_t i = 0; i < count; i++)
        lit[i] = (uint8_t)(lit[i] - MIN(lit[i], dark[i]));
}

static bool has_stayed(const vg_image *frame, const vg_hand *before) {
    vg_hand now;
    return vg_hand_find(vg_image_view(frame), &now) == VG_ADVICE_NONE && movement(before, &now) < STAYED;
}

/* Frames are chosen by their pixels and never by the levels that were asked for. Otherwise this would weed
 * out the recordings that are about to fail the challenge, and give the rest better odds. */
static vg_advice develop(const vg_hand *hand, vg_capture *capture) {
    const vg_frame *frames = capture->frames;
    float levels[VG_CHALLENGE_MOST_LEVELS] = {0};
    size_t lit = 0, dark = 0, last_bright = 0;
    for (size_t i = 0; i < capture->count; i++) {
        if (!same_size(&frames[i].image, &frames[0].image))
            return VG_ADVICE_BLURRED;
        levels[i] = vg_palm_level(&frames[i].image, hand);
        lit = levels[i] > levels[lit] ? i : lit;
        dark = levels[i] < levels[dark] ? i : dark;
    }
    for (size_t i = 0; i < capture->count; i++)
        last_bright = 2 * levels[i] >= levels[lit] + levels[dark] ? i : last_bright;
    if (!has_stayed(&frames[lit].image, hand) ||
        (last_bright != lit && !has_stayed(&frames[last_bright].image, hand)))
        return VG_ADVICE_BLURRED;
    vg_image *best = &capture->best;
    *best = vg_image_copy(vg_image_view(&frames[lit].image));
    capture->subtracted = levels[dark] > LEAST_ROOM * levels[lit] && levels[dark] < MOST_ROOM * levels[lit];
    if (capture->subtracted)
        subtract(best->pixels, frames[dark].image.pixels, (size_t)best->width * best->height);
    return VG_ADVICE_NONE;
}

static vg_status take_palm(vg_rig *rig, const vg_capture_order *order, vg_capture *capture) {
    g_auto(vg_look) look = {0};
    VG_TRY(await_still_hand(rig, order, &look));
    if ((capture->advice = look.advice))
        return vg_ok();
    if (capture->unlit) {
        bool in_order = !look.other.image.pixels || look.frame.time_us <= look.other.time_us;
        keep_frame(capture, in_order ? &look.frame : &look.other);
        keep_frame(capture, in_order ? &look.other : &look.frame);
    } else {
        VG_TRY(shoot_burst(rig, order, capture));
    }
    if ((capture->advice = develop(&look.hand, capture)))
        vg_capture_clear(capture);
    return vg_ok();
}

static vg_status take_any_frame(vg_rig *rig, vg_capture *capture) {
    g_auto(vg_look) look = {0};
    VG_TRY(vg_rig_shoot(rig, 1, &look));
    capture->best = vg_image_copy(vg_image_view(&look.frame.image));
    keep_frame(capture, &look.frame);
    return vg_ok();
}

vg_status vg_take(vg_rig *rig, const vg_capture_order *order, vg_capture *capture) {
    rig->fresh_from = g_get_monotonic_time();
    capture->unlit = vg_lights_count(rig->lights) == 0;
    if (order->want == VG_WANT_REMOVAL)
        return await_removal(rig, order, &capture->advice);
    bool finished = capture->unlit && vg_camera_describe(rig->camera)->stills;
    return order->want == VG_WANT_ANY_FRAME || finished ? take_any_frame(rig, capture)
                                                        : take_palm(rig, order, capture);
}
