/* The edge is the path down the side of the palm that gathers the most contrast for the least wandering,
 * found by dynamic programming. No grey level is assumed, so shading and a patchy background do not move it.
 */
#include "common/hand/flank.h"

#include "common/base/simd.h"
#include "common/image/warp.h"

enum {
    CELLS_PER_SPAN = 32,
    ROWS = VG_FLANK_POINTS, /* every second cell, so they cover two spans */
    COLUMNS = 48,           /* outward from the palm's axis */
    WIDEST_STEP = 4,        /* columns from one row to the next */
};

static const float STRONG_EDGE = 0.25f; /* a step over the sum of its sides; more earns no more */
static const float NO_EDGE = 0.07f;    /* earned by keeping to the last column; creases and veins earn less */
static const float WANDERING = 0.006f; /* times the square of a step */

/* contrast[x] is the fall in brightness from column x - 1 to x + 1, relative to the brightness there. */
static void measure_row(vg_view image, vg_axes axes, int side, float polarity, int row, float *contrast) {
    uint8_t pixels[COLUMNS + 2];
    vg_axes ray = {vg_axes_to_image(axes, -side, 2 * row), vg_point_times(axes.across, side)};
    for (int x = 0; x < COLUMNS + 2; x++)
        pixels[x] = (uint8_t)(vg_view_sample(image, vg_axes_to_image(ray, x, 0)) + 0.5f);
    for (int x = 0; x < COLUMNS; x++) {
        float fall = (float)(pixels[x] - pixels[x + 2]) / (pixels[x] + pixels[x + 2] + 24);
        contrast[x] = MAX(fall * (0.75f + 0.25f * polarity), -fall * (0.75f - 0.25f * polarity));
    }
}

/* The best path into each column of a row, given the totals of the row above, padded by WIDEST_STEP. */
VG_HOT static void extend(const float *restrict above, float *restrict totals, int *restrict steps) {
    for (int x = 0; x < COLUMNS; x++)
        totals[x] = -INFINITY, steps[x] = 0;
    for (int step = -WIDEST_STEP; step <= WIDEST_STEP; step++)
        for (int x = 0; x < COLUMNS; x++) {
            float total = above[x + step] - WANDERING * step * step;
            steps[x] = total > totals[x] ? step : steps[x];
            totals[x] = total > totals[x] ? total : totals[x];
        }
}

/* The centre of the contrast around a column. */
static float centre_of_edge(const float *contrast, int column) {
    if (column < 2 || column >= COLUMNS - 2)
        return column;
    float weight = 1e-4f, moment = 0;
    for (int i = -2; i <= 2; i++) {
        float excess = MAX(0, contrast[column + i] - contrast[column] / 2);
        weight += excess;
        moment += excess * i;
    }
    return column + moment / weight;
}

void vg_flank_trace(vg_view image, vg_axes axes, int side, float polarity, vg_point flank[VG_FLANK_POINTS]) {
    vg_axes cells = vg_axes_within(axes, 0, 0, 1.0f / CELLS_PER_SPAN);
    float contrast[ROWS][COLUMNS], padded[COLUMNS + 2 * WIDEST_STEP], *above = padded + WIDEST_STEP;
    int steps[ROWS][COLUMNS];
    /* The path starts beside the root of the outer finger. */
    for (int x = -WIDEST_STEP; x < COLUMNS + WIDEST_STEP; x++)
        above[x] = x >= 22 && x <= 36 ? 0 : -INFINITY;
    for (int y = 0; y < ROWS; y++) {
        float totals[COLUMNS], passed = 0;
        measure_row(image, cells, side, polarity, y, contrast[y]);
        extend(above, totals, steps[y]);
        int nearest = y < ROWS / 2 ? 20 - y : 4;
        for (int x = 0; x < COLUMNS; x++) {
            /* An edge beyond another is the thumb's, or the background's. */
            if (x >= nearest + 4)
                passed = MAX(passed, MIN(contrast[y][x - 4], STRONG_EDGE));
            float edge = x == COLUMNS - 1 ? NO_EDGE : contrast[y][x];
            edge = MIN(edge, STRONG_EDGE + (edge - STRONG_EDGE) / 8);
            above[x] = x < nearest ? -INFINITY : totals[x] + edge - MAX(0, passed - NO_EDGE) / 2;
        }
    }
    int column = 0;
    for (int x = 1; x < COLUMNS; x++)
        column = above[x] > above[column] ? x : column;
    for (int y = ROWS - 1; y >= 0; y--) {
        flank[y] = vg_axes_to_image(cells, side * centre_of_edge(contrast[y], column), 2 * y);
        column += steps[y][column];
    }
}
