/* A trio's cost adds up how far its shape is from a hand's and what the grey levels fail to show: fingers on
 * both sides of each gap, a smooth palm below, and an edge on either side of that. Lengths are in spans. */
#include "common/hand/pose.h"

#include "common/image/warp.h"

static const float SHORTEST_SPAN = 10; /* pixels */
static const float HOPELESS = 12;

static float squared(float value) {
    return value * value;
}

/* Radians clockwise from straight up the hand. */
static float lean(vg_axes axes, const vg_notch *notch) {
    return atan2f(vg_point_dot(axes.across, notch->outward), -vg_point_cross(axes.across, notch->outward));
}

static float shape_cost(vg_axes axes, const vg_notch *const trio[3]) {
    vg_point middle = vg_axes_from_image(axes, trio[1]->end);
    float cost = squared(middle.x / 0.09f) + squared((middle.y + 0.12f) / 0.09f);
    if (cost > HOPELESS)
        return cost;
    float left = lean(axes, trio[0]), centre = lean(axes, trio[1]), right = lean(axes, trio[2]);
    cost += squared(centre / 0.45f) + squared((centre - left - 0.25f) / 0.35f) +
            squared((right - centre - 0.25f) / 0.35f);
    return cost / 2;
}

/* How much the fainter of the two fingers stands out from the gap between them. */
static float gap_contrast(vg_view image, const vg_notch *gap, float span) {
    vg_axes axes = {gap->end, vg_point_times(vg_point_turned(gap->outward), span)};
    float sum = 0;
    for (int row = 1; row <= 3; row++) {
        float y = -0.12f * row, floor = INFINITY, fingers[2] = {-INFINITY, -INFINITY};
        for (int i = -1; i <= 1; i++) {
            floor = MIN(floor, gap->polarity * vg_view_sample(image, vg_axes_to_image(axes, 0.03f * i, y)));
        }
        for (int i = 0; i < 4; i++) {
            float x = (i & 1 ? 1 : -1) * (i & 2 ? 0.32f : 0.2f);
            float value = gap->polarity * vg_view_sample(image, vg_axes_to_image(axes, x, y));
            fingers[i & 1] = MAX(fingers[i & 1], value);
        }
        sum += MIN(fingers[0], fingers[1]) - floor;
    }
    return sum / 3;
}

/* The mean second difference over the middle of the palm, which shading leaves small and clutter does not. */
static float roughness(vg_view image, vg_axes axes) {
    enum {
        SIDE = 7
    };
    float grid[SIDE][SIDE], sum = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            grid[y][x] = vg_view_sample(image, vg_axes_to_image(axes, 0.15f * (x - 3), 0.17f + 0.15f * y));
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

static float trio_cost(vg_view image, const vg_notch *const trio[3], float to_beat) {
    vg_axes axes = vg_valley_axes(trio[0]->end, trio[2]->end);
    float span = vg_point_length(axes.across);
    if (span < SHORTEST_SPAN)
        return INFINITY;
    float cost = shape_cost(axes, trio);
    /* The camera's own lamp makes a hand brighter than its background far more often than not. */
    for (int i = 0; i < 3; i++)
        cost += trio[i]->polarity < 0 ? 0.3f : 0;
    if (cost >= to_beat)
        return INFINITY;
    float faintest = INFINITY, contrast = 0;
    for (int i = 0; i < 3; i++) {
        float gap = gap_contrast(image, trio[i], span);
        if (gap <= 1)
            return INFINITY;
        faintest = MIN(faintest, gap);
        contrast += gap / 3;
    }
    float rough = roughness(image, axes) + 1;
    cost += 4 * rough / contrast + rough / faintest;
    return cost + 3 * (missing_edge(image, axes, -1, contrast) + missing_edge(image, axes, 1, contrast));
}

/* Could `right` be the next valley along from `left`? */
static bool are_neighbours(const vg_notch *left, const vg_notch *right) {
    vg_point along = vg_point_unit(vg_point_minus(right->end, left->end));
    return vg_point_dot(left->outward, right->outward) > 0.3f &&
           vg_point_cross(left->outward, along) > 0.4f && vg_point_cross(right->outward, along) > 0.4f;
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
                if (!lefts[l]->fresh && !middle->fresh && !rights[r]->fresh)
                    continue;
                float to_beat = MIN(best->cost, HOPELESS), cost = trio_cost(image, trio, to_beat);
                if (cost < to_beat)
                    *best = (vg_pose){{*lefts[l], *middle, *rights[r]}, cost};
            }
    }
}
