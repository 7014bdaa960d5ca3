/* A trio's cost adds up how far its shape is from a hand's and what the grey levels fail to show: fingers on
 * both sides of each gap, a smooth palm below, and an edge on either side of that. Lengths are in spans. */
#include "common/hand/pose.h"

#include "common/hand/hand.h"
#include "common/image/warp.h"

static const float SHORTEST_SPAN = 10; /* pixels */
static const float FAINTEST_GAP = 3;   /* grey levels */

static float squared(float value) {
    return value * value;
}

float vg_notch_lean(vg_axes axes, const vg_notch *notch) {
    return atan2f(vg_point_dot(axes.across, notch->outward), -vg_point_cross(axes.across, notch->outward));
}

static float spacing_cost(vg_axes axes, const vg_notch *middle) {
    vg_point at = vg_axes_from_image(axes, middle->end);
    return (squared(at.x / 0.08f) + squared((at.y + 0.13f) / 0.08f)) / 2;
}

/* The gaps point up and fan out. */
static float direction_cost(vg_axes axes, const vg_notch *const trio[3]) {
    float left = vg_notch_lean(axes, trio[0]), middle = vg_notch_lean(axes, trio[1]),
          right = vg_notch_lean(axes, trio[2]);
    return (squared(middle / 0.45f) + squared((middle - left - 0.2f) / 0.35f) +
            squared((right - middle - 0.2f) / 0.35f)) /
           2;
}

/* How far the floor of a gap lies below the lower of its two banks, `y` spans behind its end. */
static float gap_depth(vg_view image, const vg_notch *gap, float span, float y, float bank) {
    vg_axes axes = {gap->end, vg_point_times(vg_point_turned(gap->outward), span)};
    float floor = INFINITY, banks[2] = {-INFINITY, -INFINITY};
    for (int i = -1; i <= 1; i++)
        floor = fminf(floor, gap->polarity * vg_view_sample(image, vg_axes_to_image(axes, 0.03f * i, y)));
    for (int i = 0; i < 4; i++) {
        float x = (i & 1 ? bank : -bank) * (i & 2 ? 1.6f : 1);
        banks[i & 1] =
            fmaxf(banks[i & 1], gap->polarity * vg_view_sample(image, vg_axes_to_image(axes, x, y)));
    }
    return MIN(banks[0], banks[1]) - floor;
}

/* The depth along the fingers, leaving out the worst place, where a ring may be. */
static float gap_contrast(vg_view image, const vg_notch *gap, float span) {
    float sum = 0, least = INFINITY;
    for (int row = 0; row < 4; row++) {
        float depth = gap_depth(image, gap, span, -0.08f - 0.11f * row, 0.2f);
        sum += depth;
        least = MIN(least, depth);
    }
    return (sum - least) / 3;
}

/* The depth behind the notch. There is some when the fingers touch, or a ring bridges them, short of the
 * valley. */
static float gap_left_over(vg_view image, const vg_notch *gap, float span) {
    float most = 0;
    for (int row = 0; row < 3; row++)
        most = fmaxf(most, gap_depth(image, gap, span, 0.11f + 0.11f * row, 0.12f));
    return most;
}

/* The mean second difference over the middle of the palm, which shading leaves small and clutter does not. */
static float roughness(vg_view image, vg_axes axes) {
    enum {
        SIDE = 7
    };
    float grid[SIDE][SIDE], sum = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            /* Some points are nudged, so that stripes cannot fall in step with the grid. */
            float nudge = 0.017f * ((x * x + 2 * y * y + x * y) % 3 - 1);
            grid[y][x] = vg_view_sample(
                image, vg_axes_to_image(axes, 0.15f * (x - 3) + nudge, 0.17f + 0.15f * y - nudge / 2));
        }
    for (int i = 0; i < SIDE; i++)
        for (int j = 1; j < SIDE - 1; j++)
            sum += fabsf(grid[i][j - 1] + grid[i][j + 1] - 2 * grid[i][j]) +
                   fabsf(grid[j - 1][i] + grid[j + 1][i] - 2 * grid[j][i]);
    return sum / (2 * SIDE * (SIDE - 2));
}

/* 0 if the palm ends on this side (-1 or 1) as sharply as `contrast` leads one to expect, up to 1 if it runs
 * on. */
static float missing_edge(vg_view image, vg_axes axes, float side, float contrast) {
    float missing = 0;
    for (int row = 0; row < 3; row++) {
        float y = 0.15f + 0.2f * row, step = 0;
        float skin = vg_view_sample(image, vg_axes_to_image(axes, side * 0.6f, y));
        for (int i = 0; i < 3; i++) {
            vg_point at = vg_axes_to_image(axes, side * (0.95f + 0.17f * i), y);
            float change =
                vg_view_holds(image, at) ? fabsf(vg_view_sample(image, at) - skin) : 0.3f * contrast;
            step = MAX(step, change);
        }
        missing += MAX(0, 1 - step / (0.6f * contrast));
    }
    return missing / 3;
}

/* How much the grey level wanders from the palm out along each finger. The worst step, perhaps a ring, counts
 * half. */
static float finger_mismatch(vg_view image, vg_axes axes, const vg_notch *const trio[3]) {
    float span = vg_point_length(axes.across), sum = 0;
    for (int finger = 0; finger < 4; finger++) {
        const vg_notch *left = trio[MAX(finger - 1, 0)], *right = trio[MIN(finger, 2)];
        float beside = finger == 0 ? -1 : finger == 3 ? 1 : 0;
        vg_point along = vg_point_unit(vg_point_between(left->outward, right->outward, 0.5f));
        vg_point root = vg_point_step(vg_point_between(left->end, right->end, 0.5f), vg_point_turned(along),
                                      0.23f * span * beside);
        along = vg_point_step(along, vg_point_turned(along), 0.15f * beside);
        float last = vg_view_sample(image, vg_point_step(root, along, -0.25f * span)), worst = 0;
        for (int i = 0; i < 4; i++) {
            float value = vg_view_sample(image, vg_point_step(root, along, 0.15f * i * span));
            sum += fabsf(value - last);
            worst = MAX(worst, fabsf(value - last));
            last = value;
        }
        sum -= worst / 2;
    }
    return sum / 4;
}

/* The camera's own lamp makes a hand brighter than its background more often than not, and a background that
 * is brighter in one gap and darker in the next is rarer still. */
static float polarity_cost(const vg_notch *const trio[3]) {
    float sum = trio[0]->polarity + trio[1]->polarity + trio[2]->polarity;
    return sum == 3 ? 0 : sum == -3 ? 0.4f : 1;
}

/* The cheap evidence comes first, since most trios can be dropped on it. */
static void try_trio(vg_view image, const vg_notch *const trio[3], vg_pose *best) {
    vg_axes axes = vg_valley_axes(trio[0]->end, trio[2]->end);
    float span = vg_point_length(axes.across), to_beat = MIN(best->cost, VG_POSE_PLAUSIBLE);
    if (span < SHORTEST_SPAN)
        return;
    float cost = polarity_cost(trio) + spacing_cost(axes, trio[1]);
    if (cost >= to_beat || !vg_view_holds(image, vg_axes_to_image(axes, 0, 0.3f)))
        return;
    cost += direction_cost(axes, trio);
    float faintest = INFINITY, contrast = 0;
    for (int i = 0; i < 3; i++) {
        float gap = cost < to_beat ? gap_contrast(image, trio[i], span) : 0;
        if (gap < FAINTEST_GAP)
            return;
        faintest = MIN(faintest, gap);
        contrast += gap / 3;
        float left_over = gap_left_over(image, trio[i], span) / gap;
        cost += 5 * CLAMP(left_over - 0.12f, 0, 0.7f);
    }
    float rough = roughness(image, axes) + 1;
    cost += 4 * rough / contrast + 2 * rough / faintest;
    if (cost >= to_beat)
        return;
    cost += 2.5f * fmaxf(0, finger_mismatch(image, axes, trio) / contrast - 0.4f);
    cost += 3 * (missing_edge(image, axes, -1, contrast) + missing_edge(image, axes, 1, contrast));
    if (cost < to_beat)
        *best = (vg_pose){{*trio[0], *trio[1], *trio[2]}, contrast, cost};
}

/* Could `right` be the next valley along from `left`? */
static bool are_neighbours(const vg_notch *left, const vg_notch *right) {
    if (vg_point_dot(left->outward, right->outward) < 0.3f)
        return false;
    vg_point along = vg_point_minus(right->end, left->end);
    float sideways = MIN(vg_point_cross(left->outward, along), vg_point_cross(right->outward, along));
    return sideways > 3 && squared(sideways) > 0.2f * vg_point_dot(along, along);
}

void vg_pose_improve(vg_pose *best, const vg_notches *notches, vg_view image) {
    const vg_notch *end = notches->at + notches->count;
    for (const vg_notch *middle = notches->at; middle < end; middle++) {
        const vg_notch *lefts[VG_MOST_NOTCHES], *rights[VG_MOST_NOTCHES];
        int left_count = 0, right_count = 0;
        for (const vg_notch *other = notches->at; other < end; other++)
            if (are_neighbours(other, middle))
                lefts[left_count++] = other;
            else if (are_neighbours(middle, other))
                rights[right_count++] = other;
        for (int l = 0; l < left_count; l++)
            for (int r = 0; r < right_count; r++) {
                const vg_notch *const trio[3] = {lefts[l], middle, rights[r]};
                if (lefts[l]->fresh || middle->fresh || rights[r]->fresh)
                    try_trio(image, trio, best);
            }
    }
}
