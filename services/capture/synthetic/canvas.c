#include "services/capture/synthetic/canvas.h"

#include "common/base/simd.h"

enum {
    LANES = 8 /* a dab is painted in whole vectors, which may run into the plane's slack */
};

vg_canvas vg_canvas_new(float pitch, int margin) {
    int columns = (int)((VG_CANVAS_RIGHT - VG_CANVAS_LEFT) / pitch) + 1;
    int rows = (int)((VG_CANVAS_TOP - VG_CANVAS_BOTTOM) / pitch) + 1;
    return (vg_canvas){vg_plane_new(columns, rows, margin), pitch};
}

void vg_canvas_clear(vg_canvas *canvas) {
    vg_plane_clear(&canvas->plane);
}

/* (1 - r^2 / R^2)^3 with R = 3 sigma is close to a Gaussian, and ends. */
VG_HOT void vg_canvas_dab(vg_canvas *canvas, vg_spot centre, float sigma, float peak) {
    float x = (centre.x - VG_CANVAS_LEFT) / canvas->pitch, y = (centre.y - VG_CANVAS_BOTTOM) / canvas->pitch;
    float radius = 3 * sigma / canvas->pitch, falloff = 1 / (radius * radius);
    int left = MAX((int)(x - radius) + 1, 0), right = MIN((int)(x + radius), canvas->plane.width - 1);
    int bottom = MAX((int)(y - radius) + 1, 0), top = MIN((int)(y + radius), canvas->plane.height - 1);
    for (int row = bottom; row <= top; row++) {
        float *cells = vg_plane_row(&canvas->plane, row), height = 1 - (row - y) * (row - y) * falloff;
        for (int start = left; start <= right; start += LANES) {
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++) {
                float across = start - x + lane, bell = MAX(height - across * across * falloff, 0);
                cells[start + lane] += peak * bell * bell * bell;
            }
        }
    }
}

void vg_canvas_line(vg_canvas *canvas, vg_spot from, vg_spot to, float sigma, float peak) {
    /* A line finer than the cells is spread over them, and keeps its total darkness. */
    float drawn = MAX(sigma, 0.55f * canvas->pitch);
    float dx = to.x - from.x, dy = to.y - from.y, length = sqrtf(dx * dx + dy * dy);
    int dabs = (int)(length / (1.7f * drawn)) + 1;
    /* A section through a dab's centre has an area of 32/35 of its radius. */
    float share = peak * sigma / drawn * length / dabs / (3 * drawn * 32 / 35);
    for (int i = 0; i < dabs; i++) {
        float along = (i + 0.5f) / dabs;
        vg_canvas_dab(canvas, (vg_spot){from.x + along * dx, from.y + along * dy}, drawn, share);
    }
}

/* Cubic B-spline weights: unlike linear ones, they leave no trace of the lattice's axes. */
typedef struct {
    int first;
    float weights[4];
} spline;

static spline spline_at(float position) {
    float t = position - (int)position, u = 1 - t;
    return (spline){
        (int)position,
        {u * u * u / 6, (4 - 3 * t * t * (1 + u)) / 6, (4 - 3 * u * u * (1 + t)) / 6, t * t * t / 6}};
}

VG_HOT static void add_scaled(float *restrict sum, const float *restrict term, float weight, int count) {
    for (int i = 0; i < count; i++)
        sum[i] += weight * term[i];
}

void vg_canvas_mottle(vg_canvas *canvas, vg_random *random, float grain, float deviation) {
    /* Uniform noise of this reach has unit deviation once the spline has smoothed it. */
    const float reach = 3.6f * deviation, step = canvas->pitch / grain;
    int columns = canvas->plane.width, knot_columns = (int)(columns * step) + 5, knot_rows = 0;
    g_autofree spline *across = g_new(spline, columns);
    for (int column = 0; column < columns; column++)
        across[column] = spline_at(column * step);
    g_autofree float *knots = g_new0(float, knot_columns);
    g_autofree float *recent = g_new0(float, 4 * (size_t)columns);
    uint64_t seed = vg_random_next(random);
    for (int row = 0; row < canvas->plane.height; row++) {
        spline up = spline_at(row * step);
        for (; knot_rows < up.first + 4; knot_rows++) {
            vg_random stream = vg_random_seeded(seed, (uint64_t)knot_rows);
            for (int i = 0; i < knot_columns; i++)
                knots[i] = vg_random_between(&stream, -reach, reach);
            for (int column = 0; column < columns; column++) {
                const float *k = knots + across[column].first, *w = across[column].weights;
                recent[knot_rows % 4 * columns + column] =
                    k[0] * w[0] + k[1] * w[1] + k[2] * w[2] + k[3] * w[3];
            }
        }
        for (int i = 0; i < 4; i++)
            add_scaled(vg_plane_row(&canvas->plane, row), recent + (up.first + i) % 4 * columns,
                       up.weights[i], columns);
    }
}
