#include "common/hand/hand.h"

#include "common/hand/blob.h"
#include "common/hand/contour.h"
#include "common/hand/flank.h"
#include "common/hand/pose.h"
#include "common/hand/shape.h"
#include "common/hand/valley.h"
#include "common/image/warp.h"

enum {
    COARSE_PIXELS = 30000,
    SMALLEST_FRAME = 48, /* pixels on the shorter side */
    FEWEST_LEVELS = 3,
    MOST_LEVELS = 15,
    MOST_CONTOUR = 50000, /* pixels of it searched in one look, which bounds the time that noise can take */
};

/* Costs of a pose. One that is convincing ends the search, and PATIENCE more is allowed for each level tried.
 */
static const float CONVINCING = 1.6f, PATIENCE = 0.08f, FAIR = 3;
static const float FLANK_COST = 4; /* added for a palm with no proper edges at all */

static vg_pose search(vg_view coarse) {
    int levels[MOST_LEVELS], count = vg_contour_levels(coarse, levels, MOST_LEVELS);
    vg_notches notches = {0};
    vg_pose best = {.cost = INFINITY};
    for (int i = 0, length = 0; i < count && length < MOST_CONTOUR; i++) {
        if (i >= FEWEST_LEVELS && best.cost < CONVINCING + PATIENCE * i)
            break;
        /* Once there is a fair hand, what is far fainter than its fingers cannot improve on it. */
        length += vg_notches_add(&notches, coarse, levels[i], best.cost < FAIR ? best.contrast / 5 : 0);
        vg_pose_improve(&best, &notches, coarse);
    }
    return best;
}

static void place_landmarks(vg_view frame, vg_view coarse, int factor, const vg_pose *pose, vg_hand *hand) {
    *hand = (vg_hand){.blur = INFINITY, .level = pose->valleys[1].level};
    float span = factor * vg_point_distance(pose->valleys[0].end, pose->valleys[2].end);
    for (int i = 0; i < 3; i++) {
        vg_notch rough = pose->valleys[i];
        rough.end = vg_point_unshrunk(rough.end, factor);
        vg_valley valley = vg_valley_refine(frame, &rough, span);
        hand->valleys[i] = valley.bottom;
        hand->blur = MIN(hand->blur, valley.blur);
    }
    vg_axes axes =
        vg_valley_axes(vg_point_shrunk(hand->valleys[0], factor), vg_point_shrunk(hand->valleys[2], factor));
    float lean = 0;
    for (int i = 0; i < 3; i++)
        lean += vg_notch_lean(axes, &pose->valleys[i]) / 3;
    for (int f = 0; f < 2; f++) {
        vg_flank_trace(coarse, axes, 2 * f - 1, pose, hand->flanks[f]);
        for (int i = 0; i < VG_FLANK_POINTS; i++)
            hand->flanks[f][i] = vg_point_unshrunk(hand->flanks[f][i], factor);
    }
    vg_shape_measure(frame, lean, hand);
    float cost = pose->cost + FLANK_COST * vg_shape_doubt(frame, hand);
    hand->confidence = MIN((VG_POSE_PLAUSIBLE - cost) / (VG_POSE_PLAUSIBLE - FAIR), 1);
}

vg_advice vg_hand_find(vg_view frame, vg_hand *hand) {
    if (MIN(frame.width, frame.height) < SMALLEST_FRAME)
        return VG_ADVICE_NO_HAND;
    int first = vg_shrink_factor(frame, COARSE_PIXELS);
    vg_advice advice = VG_ADVICE_NO_HAND;
    /* A far hand, or fingers nearly together, may show only on a second and finer look. */
    for (int look = 0, factor = first; look < 2 && factor > 0; look++, factor /= 2) {
        g_auto(vg_image) coarse = vg_image_shrink(frame, factor);
        vg_pose pose = search(vg_image_view(&coarse));
        if (pose.cost < VG_POSE_PLAUSIBLE) {
            place_landmarks(frame, vg_image_view(&coarse), factor, &pose, hand);
            if (hand->confidence > 0)
                return VG_ADVICE_NONE;
        }
        if (look == 0)
            advice = vg_blob_advice(vg_image_view(&coarse));
    }
    return advice;
}

typedef struct {
    vg_point valley;
    float distance;
    GArray *points;
} nearest_contour;

static void keep_if_nearer(void *context, const vg_point *points, int count) {
    nearest_contour *nearest = context;
    float distance = INFINITY;
    for (int i = 0; i < count; i++)
        distance = MIN(distance, vg_point_distance(points[i], nearest->valley));
    if (distance < nearest->distance) {
        nearest->distance = distance;
        g_array_append_vals(g_array_set_size(nearest->points, 0), points, count);
    }
}

GArray *vg_hand_outline(vg_view frame, const vg_hand *hand) {
    int factor = vg_shrink_factor(frame, 4 * COARSE_PIXELS);
    g_auto(vg_image) small = vg_image_shrink(frame, factor);
    nearest_contour nearest = {vg_point_shrunk(hand->valleys[1], factor), INFINITY,
                               g_array_new(false, false, sizeof(vg_point))};
    int shortest = (int)(2 * vg_point_length(vg_hand_axes(hand).across) / factor);
    vg_contours_trace(vg_image_view(&small), hand->level, shortest, keep_if_nearer, &nearest);
    for (guint i = 0; i < nearest.points->len; i++) {
        vg_point *point = &g_array_index(nearest.points, vg_point, i);
        *point = vg_point_unshrunk(*point, factor);
    }
    return nearest.points;
}
