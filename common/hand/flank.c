/* The edge is the path down the side of the palm that gathers the most contrast for the least wandering,
 * found by dynamic programming. No grey level is assumed, so shading and a patchy background do not move it.
 */
#include "common/hand/flank.h"

#include "common/image/warp.h"

enum {
    CELLS_PER_SPAN = 32,
    CELLS_PER_ROW = CELLS_PER_SPAN / VG_FLANK_POINTS_PER_SPAN,
    ROWS = VG_FLANK_POINTS,
    COLUMNS = 48, /* outward from the palm's axis */
    OUTSIDE = COLUMNS - 1,
    FIRST_START = 23, /* the path starts beside the root of the outer finger */
    LAST_START = 37,
    WIDEST_STEP = 4, /* columns from one row to the next */
};

/* Contrast is a step over the sum of its two sides, scaled so that the fingers' is FINGER_CONTRAST. */
static const float FINGER_CONTRAST = 0.45f;
static const float STRONG_EDGE = 0.22f; /* more earns little more */
static const float NO_EDGE = 0.06f;     /* earned by keeping outside; creases and veins earn less */
static const float WANDERING = 0.006f;  /* times the square of a step */
static const float DARKNESS = 24;       /* added to the sum, so that noise in the dark is no edge */

typedef struct {
    vg_view image;
    vg_axes cells;
    int side;
    float falling, rising; /* the weight of an edge that darkens outward, and of one that brightens */
    float contrast[ROWS][COLUMNS];
    int steps[ROWS][COLUMNS];
} trellis;

static void measure_row(trellis *paths, int row) {
    uint8_t pixels[COLUMNS + 2];
    vg_axes ray = {vg_axes_to_image(paths->cells, -paths->side, CELLS_PER_ROW * row),
                   vg_point_times(paths->cells.across, paths->side)};
    vg_image_interpolate(paths->image, ray, COLUMNS + 2, 1, pixels);
    float *contrast = paths->contrast[row];
    for (int x = 0; x < COLUMNS; x++) {
        float fall = (pixels[x] - pixels[x + 2]) / (pixels[x] + pixels[x + 2] + DARKNESS);
        contrast[x] = MAX(fall * paths->falling, -fall * paths->rising);
    }
    contrast[OUTSIDE] = NO_EDGE;
    for (int x = OUTSIDE; x >= 0 && !vg_view_holds(paths->image, vg_axes_to_image(ray, x + 1, 0)); x--)
        contrast[x] = NO_EDGE;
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

static void add_row(trellis *paths, int row, float *above) {
    float totals[COLUMNS], peak = 0, passed = NO_EDGE;
    const float *contrast = paths->contrast[row];
    extend(above, totals, paths->steps[row]);
    int nearest = MAX(4, 22 - row / 2 - MAX(0, row - ROWS / 2));
    for (int x = 0; x < COLUMNS; x++) {
        /* An edge beyond another, with a lull between them, is the thumb's or the background's. */
        if (x >= nearest) {
            peak = MAX(peak, MIN(contrast[x], STRONG_EDGE));
            passed = MAX(passed, peak - contrast[x]);
        }
        float edge = MIN(contrast[x], STRONG_EDGE + (contrast[x] - STRONG_EDGE) / 8);
        above[x] =
            x < nearest ? -INFINITY : totals[x] + edge - (x < OUTSIDE ? 0.8f : 0.4f) * (passed - NO_EDGE);
    }
}

/* The centre of the contrast around a column, or OUTSIDE if the path only passed through it. */
static float centre_of_edge(const float *contrast, int column) {
    if (column >= OUTSIDE - 2 || contrast[column] == NO_EDGE || contrast[column] < NO_EDGE / 2)
        return OUTSIDE;
    float weight = 0, moment = 0;
    for (int i = -2; i <= 2; i++) {
        float excess = MAX(0, contrast[column + i] - contrast[column] / 2);
        weight += excess;
        moment += excess * i;
    }
    return column + moment / weight;
}

void vg_flank_trace(vg_view image, vg_axes axes, int side, const vg_pose *pose,
                    vg_point flank[VG_FLANK_POINTS]) {
    float polarity = pose->valleys[1 + side].polarity,
          skin = vg_view_sample(image, vg_axes_to_image(axes, 0, 0.1f));
    float gain = FINGER_CONTRAST * (2 * skin - polarity * pose->contrast + DARKNESS) / pose->contrast;
    gain = CLAMP(gain, 1, 3);
    trellis paths = {image, vg_axes_within(axes, 0, 0, 1.0f / CELLS_PER_SPAN), side,
                     gain * (0.8f + 0.2f * polarity), gain * (0.8f - 0.2f * polarity)};
    float padded[COLUMNS + 2 * WIDEST_STEP], *totals = padded + WIDEST_STEP;
    for (int x = -WIDEST_STEP; x < COLUMNS + WIDEST_STEP; x++)
        totals[x] = x >= FIRST_START && x <= LAST_START ? 0 : -INFINITY;
    for (int y = 0; y < ROWS; y++) {
        measure_row(&paths, y);
        add_row(&paths, y, totals);
    }
    int column = OUTSIDE;
    for (int x = 0; x < OUTSIDE; x++)
        column = totals[x] > totals[column] ? x : column;
    for (int y = ROWS - 1; y >= 0; y--) {
        flank[y] = vg_axes_to_image(paths.cells, side * centre_of_edge(paths.contrast[y], column),
                                    CELLS_PER_ROW * y);
        column += paths.steps[y][column];
    }
}
