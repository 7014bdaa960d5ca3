#include "services/capture/loop/rig.h"

#include "common/image/warp.h"

#include <stdlib.h>

enum {
    REST_MS = 80,
    THUMBNAIL_PIXELS = 1200,
    SEARCH_ANYWAY_MS = 2000,
    CHANGED_LEVELS = 8,
    BURNT = 250,
};

/* The palm's mean grey level is left alone between the first two, and otherwise brought to the third. */
static const float DARKEST_PALM = 90, BRIGHTEST_PALM = 200, IDEAL_PALM = 165;

void vg_look_clear(vg_look *look) {
    vg_frame_clear(&look->frame);
    vg_frame_clear(&look->other);
}

static vg_image thumbnail_of(const vg_image *frame) {
    vg_view view = vg_image_view(frame);
    return vg_image_shrink(view, MIN(vg_shrink_factor(view, THUMBNAIL_PIXELS), MIN(view.width, view.height)));
}

float vg_scene_level(const vg_image *frame) {
    g_auto(vg_image) small = thumbnail_of(frame);
    int count = small.width * small.height, sum = 0;
    for (int i = 0; i < count; i++)
        sum += small.pixels[i];
    return (float)sum / count;
}

float vg_palm_level(const vg_image *frame, const vg_hand *hand) {
    enum {
        GRID = 16
    };
    vg_axes palm = vg_axes_within(vg_hand_axes(hand), -0.4f, 0.2f, 0.8f / (GRID - 1));
    float sum = 0;
    for (int y = 0; y < GRID; y++)
        for (int x = 0; x < GRID; x++)
            sum += vg_view_sample(vg_image_view(frame), vg_axes_to_image(palm, x, y));
    return sum / (GRID * GRID);
}

static void refuse_earlier_frames(vg_rig *rig) {
    rig->fresh_from = g_get_monotonic_time() + rig->settle_ms * G_TIME_SPAN_MILLISECOND;
}

vg_status vg_rig_light(vg_rig *rig, float level) {
    if (!vg_lights_count(rig->lights))
        return vg_ok();
    rig->level = 0;
    VG_TRY(vg_lights_set(rig->lights, level));
    rig->level = level;
    refuse_earlier_frames(rig);
    return vg_ok();
}

vg_status vg_rig_rest(vg_rig *rig) {
    VG_TRY(vg_rig_light(rig, 0));
    g_usleep(REST_MS * G_TIME_SPAN_MILLISECOND);
    refuse_earlier_frames(rig);
    return vg_ok();
}

/* Many infrared webcams fire their own emitter on every second frame and do not say which, so where that may
 * be so, frames are taken in pairs and told apart by their pixels. */
vg_status vg_rig_shoot(vg_rig *rig, float level, vg_look *look) {
    bool lit = vg_lights_count(rig->lights) > 0;
    VG_TRY(vg_camera_connect(rig->camera));
    if (level != rig->level)
        VG_TRY(vg_rig_light(rig, level));
    VG_TRY(vg_camera_grab(rig->camera, rig->fresh_from, &look->frame));
    if (rig->alternating) {
        VG_TRY(vg_camera_grab(rig->camera, rig->fresh_from, &look->other));
        if (vg_scene_level(&look->other.image) > vg_scene_level(&look->frame.image))
            *look = (vg_look){look->other, look->frame};
    }
    if (lit)
        look->frame.light = level;
    return vg_lights_check(rig->lights);
}

static bool is_still_empty(const vg_rig *rig, const vg_image *now) {
    const vg_image *before = &rig->empty;
    if (before->width != now->width || before->height != now->height ||
        g_get_monotonic_time() - rig->empty_at > SEARCH_ANYWAY_MS * G_TIME_SPAN_MILLISECOND)
        return false;
    int count = now->width * now->height, changed = 0;
    for (int i = 0; i < count; i++)
        changed += abs(now->pixels[i] - before->pixels[i]) > CHANGED_LEVELS;
    return changed * 200 < count;
}

/* Searching a cluttered scene that has no hand costs a hundred times as much as finding one, so it is not
 * done again until the scene changes. */
vg_status vg_rig_look(vg_rig *rig, vg_look *look) {
    if (vg_lights_tired(rig->lights))
        VG_TRY(vg_rig_rest(rig));
    VG_TRY(vg_rig_shoot(rig, 1, look));
    g_auto(vg_image) small = thumbnail_of(&look->frame.image);
    look->advice = rig->empty_advice;
    if (is_still_empty(rig, &small))
        return vg_ok();
    look->advice = vg_hand_find(vg_image_view(&look->frame.image), &look->hand);
    vg_image_clear(&rig->empty);
    if (look->advice) {
        rig->empty_advice = look->advice;
        rig->empty = vg_image_copy(vg_image_view(&small));
        rig->empty_at = g_get_monotonic_time();
    }
    return vg_ok();
}

static float factor_for_palm(float level) {
    if (level >= DARKEST_PALM && level <= BRIGHTEST_PALM)
        return 1;
    /* A burnt-out palm does not show by how much. */
    return level >= BURNT - 10 ? 0.5f : MIN(IDEAL_PALM / MAX(level, 1), 4);
}

/* Without a palm to go by: get out of a glare that would hide one, and come back when it has passed. */
static float factor_for_scene(const vg_rig *rig, const vg_look *look, double exposure_us) {
    g_auto(vg_image) small = thumbnail_of(&look->frame.image);
    int count = small.width * small.height, burnt = 0, bright = 0;
    for (int i = 0; i < count; i++) {
        burnt += small.pixels[i] >= BURNT;
        bright += small.pixels[i] >= BURNT / 3;
    }
    if (4 * burnt > count)
        return 0.5f;
    if (look->advice == VG_ADVICE_TOO_DARK)
        return 2;
    return 4 * bright > count || look->advice != VG_ADVICE_NO_HAND
               ? 1
               : (float)CLAMP(rig->usual_exposure_us / exposure_us, 1, 2);
}

vg_status vg_rig_meter(vg_rig *rig, const vg_look *look, bool *changed) {
    const vg_camera_info *info = vg_camera_describe(rig->camera);
    double before = info->exposure_us;
    *changed = false;
    if (!rig->auto_exposure || before <= 0)
        return vg_ok();
    rig->usual_exposure_us = rig->usual_exposure_us > 0 ? rig->usual_exposure_us : before;
    double wanted = before * (look->advice ? factor_for_scene(rig, look, before)
                                           : factor_for_palm(vg_palm_level(&look->frame.image, &look->hand)));
    if (fabs(CLAMP(wanted, info->least_exposure_us, info->most_exposure_us) / before - 1) < 0.05)
        return vg_ok();
    VG_TRY(vg_camera_expose(rig->camera, wanted));
    *changed = info->exposure_us != before;
    refuse_earlier_frames(rig);
    return vg_ok();
}
