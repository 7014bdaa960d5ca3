#include "common/hand/hand.h"

#include "common/hand/contour.h"
#include "common/hand/flank.h"
#include "common/hand/pose.h"
#include "common/hand/valley.h"
#include "common/image/warp.h"

enum {
    COARSE_PIXELS = 30000,
    SMALLEST_FRAME = 48,
    MOST_LEVELS = 15,
};

static const float CONVINCING = 2.2f; /* a pose this cheap ends the search */
static const float PLAUSIBLE = 6;

static vg_pose search(vg_view coarse) {
    int levels[MOST_LEVELS], count = vg_contour_levels(coarse, levels, MOST_LEVELS);
    vg_notches notches = {0};
    vg_pose best = {.cost = INFINITY};
    for (int i = 0; i < count && best.cost > CONVINCING + 0.1f * i; i++) {
        vg_notches_add(&notches, coarse, levels[i]);
        vg_pose_improve(&best, &notches, coarse);
    }
    return best;
}

static vg_side side_of(const vg_hand *hand) {
    vg_axes axes = vg_valley_axes(hand->valleys[0], hand->valleys[2]);
    float bulge = 0;
    for (int i = 4; i < 24; i++)
        bulge += vg_axes_from_image(axes, vg_point_between(hand->flanks[0][i], hand->flanks[1][i], 0.5f)).x;
    return bulge < 0 ? VG_SIDE_LEFT : VG_SIDE_RIGHT;
}

static void place_landmarks(vg_view frame, vg_view coarse, int factor, const vg_pose *pose, vg_hand *hand) {
    float span = factor * vg_point_distance(pose->valleys[0].end, pose->valleys[2].end), polarity = 0;
    for (int i = 0; i < 3; i++) {
        vg_notch rough = pose->valleys[i];
        rough.end = vg_point_unshrunk(rough.end, factor);
        hand->valleys[i] = vg_valley_refine(frame, &rough, span);
        hand->outward[i] = rough.outward;
        polarity += rough.polarity / 3;
    }
    vg_axes shrunk = {vg_point_unshrunk((vg_point){0, 0}, factor), {factor, 0}};
    vg_axes axes = vg_valley_axes(vg_axes_from_image(shrunk, hand->valleys[0]),
                                  vg_axes_from_image(shrunk, hand->valleys[2]));
    for (int f = 0; f < 2; f++) {
        vg_flank_trace(coarse, axes, 2 * f - 1, polarity, hand->flanks[f]);
        for (int i = 0; i < VG_FLANK_POINTS; i++)
            hand->flanks[f][i] = vg_point_unshrunk(hand->flanks[f][i], factor);
    }
    hand->level = pose->valleys[1].level;
    hand->side = side_of(hand);
    hand->cost = pose->cost;
}

vg_advice vg_hand_find(vg_view frame, vg_hand *hand) {
    if (MIN(frame.width, frame.height) < SMALLEST_FRAME)
        return VG_ADVICE_NO_HAND;
    int factor = MAX(1, (int)lroundf(sqrtf((float)frame.width * frame.height / COARSE_PIXELS)));
    for (int pass = 0; pass < 2 && factor > 0; pass++, factor /= 2) {
        g_auto(vg_image) coarse = vg_image_shrink(frame, factor);
        vg_pose pose = search(vg_image_view(&coarse));
        if (pose.cost < PLAUSIBLE) {
            place_landmarks(frame, vg_image_view(&coarse), factor, &pose, hand);
            return VG_ADVICE_NONE;
        }
    }
    return VG_ADVICE_NO_HAND;
}
