/* The valley is cut out with its gap pointing up. The darkest value of each row traces the floor of the gap,
 * which climbs from background to skin across the web; the valley's bottom is half way up that climb. */
#include "common/hand/valley.h"

#include "common/image/warp.h"

enum {
    CELLS_PER_SPAN = 72,
    WIDTH = 35,
    HEIGHT = 48,
    CENTRE_X = WIDTH / 2,
    CENTRE_Y = HEIGHT / 2,
    FLOOR_REACH = 5, /* cells on either side of the axis in which the floor is sought */
    GAP_REACH = 12,  /* and in which the whole gap lies */
    CLIMB = 7,       /* cells from the bottom to plain background, and to plain skin */
};

typedef struct {
    float at[HEIGHT][WIDTH];
} patch;

/* Smoothed, and negated if need be so that the gap is the darker. */
static void cut(vg_view frame, vg_axes axes, float polarity, patch *cells) {
    uint8_t pixels[HEIGHT + 2][WIDTH + 2];
    vg_image_warp(frame, vg_axes_within(axes, -1, -1, 1), WIDTH + 2, HEIGHT + 2, pixels[0]);
    for (int y = 0; y < HEIGHT; y++) {
        float column[WIDTH + 2];
        for (int x = 0; x < WIDTH + 2; x++)
            column[x] = pixels[y][x] + 2 * pixels[y + 1][x] + pixels[y + 2][x];
        for (int x = 0; x < WIDTH; x++)
            cells->at[y][x] = polarity * (column[x] + 2 * column[x + 1] + column[x + 2]) / 16;
    }
}

static float floor_of(const float *row) {
    float lowest = INFINITY;
    for (int x = CENTRE_X - FLOOR_REACH; x <= CENTRE_X + FLOOR_REACH; x++)
        lowest = MIN(lowest, row[x]);
    return lowest;
}

static float interpolated(const float *values, float at) {
    at = CLAMP(at, 0, HEIGHT - 1.001f);
    int whole = (int)at;
    return values[whole] + (at - whole) * (values[whole + 1] - values[whole]);
}

static float half_way_up(const float *floors) {
    int steepest = CENTRE_Y;
    float most = -INFINITY;
    for (int y = CLIMB; y < HEIGHT - CLIMB; y++) {
        /* The nearer climb is preferred to a steeper one at a ring or a glint. */
        float away = (float)(y - CENTRE_Y) / CLIMB;
        float climb = (floors[y + 3] - floors[y - 3]) / (1 + away * away / 2);
        if (climb > most)
            most = climb, steepest = y;
    }
    float bottom = steepest;
    for (int round = 0; round < 3; round++) {
        float level = (interpolated(floors, bottom - CLIMB) + interpolated(floors, bottom + CLIMB)) / 2;
        int y = CLAMP((int)bottom, 0, HEIGHT - 2);
        while (y > 0 && floors[y] > level)
            y--;
        while (y < HEIGHT - 2 && floors[y + 1] <= level)
            y++;
        float share = (level - floors[y]) / MAX(floors[y + 1] - floors[y], 1e-3f);
        bottom = y + CLAMP(share, 0, 1);
    }
    return bottom;
}

/* The centre of what is darker than `level` in the CLIMB rows above `lowest`. */
static float middle_of_gap(const patch *cells, float level, float lowest) {
    float weight = 1e-3f, moment = 0;
    for (int y = MAX(0, (int)lowest - CLIMB); y <= (int)lowest; y++) {
        float fade = CLAMP(y + CLIMB - lowest, 0, 1);
        for (int x = CENTRE_X - GAP_REACH; x <= CENTRE_X + GAP_REACH; x++) {
            float darkness = fade * MAX(0, level - cells->at[y][x]);
            weight += darkness;
            moment += darkness * (x - CENTRE_X);
        }
    }
    return CENTRE_X + moment / weight;
}

/* Height over slope, in cells, of the gap's two walls a little way up it. */
static float wall_width(const patch *cells, const float *floors, float bottom) {
    float heights = 0, slopes = 1e-3f;
    int row = CLAMP((int)bottom - CLIMB, 4, HEIGHT - 1);
    for (int y = row - 4; y <= row; y++)
        for (int way = -1; way <= 1; way += 2) {
            const float *centre = cells->at[y] + CENTRE_X;
            float top = floors[y], slope = 0;
            for (int x = 0; x < CENTRE_X; x++) {
                top = MAX(top, centre[way * (x + 1)]);
                slope = MAX(slope, centre[way * (x + 1)] - centre[way * x]);
            }
            heights += top - floors[y];
            slopes += slope;
        }
    return heights / slopes;
}

vg_valley vg_valley_refine(vg_view frame, const vg_notch *rough, float span) {
    vg_valley valley = {rough->end};
    vg_point cell = vg_point_times(vg_point_turned(rough->outward), span / CELLS_PER_SPAN);
    /* The second look is centred and aimed by the first, so the rough notch leaves little trace. */
    for (int look = 0; look < 2; look++) {
        vg_axes axes = vg_axes_within((vg_axes){valley.bottom, cell}, -CENTRE_X, -CENTRE_Y, 1);
        patch cells;
        float floors[HEIGHT];
        cut(frame, axes, rough->polarity, &cells);
        for (int y = 0; y < HEIGHT; y++)
            floors[y] = floor_of(cells.at[y]);
        float bottom = half_way_up(floors);
        float level = interpolated(floors, bottom), middle = middle_of_gap(&cells, level, bottom);
        valley.bottom = vg_axes_to_image(axes, middle, bottom);
        float lean = (middle_of_gap(&cells, level, bottom - CLIMB) - middle) / CLIMB;
        vg_point across = vg_point_step(cell, vg_point_turned(cell), CLAMP(lean, -0.3f, 0.3f));
        cell = vg_point_times(vg_point_unit(across), span / CELLS_PER_SPAN);
        valley.blur = wall_width(&cells, floors, bottom) / CELLS_PER_SPAN;
    }
    return valley;
}
