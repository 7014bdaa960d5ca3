/* A hand tilts and its skin stretches, so the coarse pose is refined into a quadratic warp by Gauss-Newton
 * steps on the squared difference of the codes (the method of Lucas and Kanade). */
#include "common/template/alignment.h"

#include "common/base/simd.h"

#include <glib.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum {
    TERMS = 6,        /* of the polynomial that moves each coordinate: 1, x, y, xy, xx, yy */
    AFFINE_TERMS = 3, /* the first of them */
    UNKNOWNS = 2 * TERMS,
    PATCH_SIDE = 4, /* the terms are taken as constant over a patch when a step is solved for */
    STEPS = 5,
};
static const float HALF_SIDE = VG_CODE_SIDE / 2.0f;
/* Most strangers fall below one of these, after the coarse search or after the first step of the fit, and the
 * remaining steps would not lift them near any threshold. */
static const float WORTH_STARTING = 3.25f;
static const float WORTH_FINISHING = 4.4f;
/* Holds the quadratic terms back, as a share of what the codes say about a plain shift. */
static const float STIFFNESS = 0.015f;
/* What the two captures do not share inflates the gradients, so a plain step falls short. */
static const float OVERSHOOT = 1.5f;

/* The displacement in cells, as polynomials in coordinates that run from -1 to 1. */
typedef struct {
    float x[TERMS], y[TERMS];
} warp;

typedef vg_cell grid[VG_CODE_SIDE + 2][VG_CODE_SIDE + 2];

/* The probe, warped onto the enrolled code. `shared` is 1 where both have a cell, and otherwise 0. */
typedef struct {
    vg_cell cells[VG_CODE_SIDE][VG_CODE_SIDE];
    float shared[VG_CODE_SIDE][VG_CODE_SIDE];
} overlay;

VG_INLINE float sum_of(vg_cell cell) {
    return (cell[0] + cell[1]) + (cell[2] + cell[3]);
}

VG_INLINE void spread_out(const vg_vein_code *code, grid cells, float seen[][VG_CODE_SIDE + 2]) {
    memset(cells, 0, sizeof(grid));
    memset(seen, 0, sizeof seen[0] * (VG_CODE_SIDE + 2));
    for (int y = 0; y < VG_CODE_SIDE; y++) {
        const int8_t *restrict from = (const int8_t *)code->cells[y];
        float *restrict to = (float *)&cells[y + 1][1];
        for (int i = 0; i < VG_CODE_SIDE * VG_CODE_CHANNELS; i++)
            to[i] = from[i];
        for (int x = 0; x < VG_CODE_SIDE; x++) {
            uint32_t any;
            memcpy(&any, code->cells[y][x], sizeof any);
            seen[y + 1][x + 1] = any != 0;
        }
    }
}

VG_HOT void vg_aligner_prepare(vg_aligner *aligner, const vg_vein_code *probe) {
    vg_search_planes_fill(probe, &aligner->planes);
    spread_out(probe, aligner->cells, aligner->seen);
    aligner->redundancy = probe->redundancy;
}

VG_INLINE float from_centre(float cell) {
    return (cell + 0.5f) / HALF_SIDE - 1;
}

/* The squares are centred on their mean, so that holding them back does not disturb the shift. */
VG_INLINE float evaluate(const float *terms, float x, float y) {
    return terms[0] + terms[1] * x + terms[2] * y + terms[3] * x * y + terms[4] * (x * x - 1.0f / 3) +
           terms[5] * (y * y - 1.0f / 3);
}

VG_INLINE void lay_over(const vg_aligner *probe, const warp *map, float enrolled_seen[][VG_CODE_SIDE + 2],
                        overlay *result) {
    /* Turning the image turns its lines too: by twice the angle in two channels, and four times in two. */
    float turn = (map->y[1] - map->x[2]) / (2 * HALF_SIDE);
    vg_cell keep = {cosf(2 * turn), cosf(2 * turn), cosf(4 * turn), cosf(4 * turn)};
    vg_cell swap = {sinf(2 * turn), -sinf(2 * turn), sinf(4 * turn), -sinf(4 * turn)};
    const float last = VG_CODE_SIDE + 0.999f;
    for (int y = 0; y < VG_CODE_SIDE; y++) {
        int columns[VG_CODE_SIDE], rows[VG_CODE_SIDE];
        float across[VG_CODE_SIDE], down[VG_CODE_SIDE];
        for (int x = 0; x < VG_CODE_SIDE; x++) {
            float u = x + 1 + evaluate(map->x, from_centre(x), from_centre(y));
            float v = y + 1 + evaluate(map->y, from_centre(x), from_centre(y));
            u = u > 0 ? MIN(u, last) : 0;
            v = v > 0 ? MIN(v, last) : 0;
            across[x] = u - (columns[x] = (int)u);
            down[x] = v - (rows[x] = (int)v);
        }
        for (int x = 0; x < VG_CODE_SIDE; x++) {
            const vg_cell *above = &probe->cells[rows[x]][columns[x]];
            const vg_cell *below = &probe->cells[rows[x] + 1][columns[x]];
            vg_cell upper = above[0] + across[x] * (above[1] - above[0]);
            vg_cell lower = below[0] + across[x] * (below[1] - below[0]);
            vg_cell cell = upper + down[x] * (lower - upper);
            result->cells[y][x] = keep * cell + swap * __builtin_shufflevector(cell, cell, 1, 0, 3, 2);
            result->shared[y][x] = enrolled_seen[y + 1][x + 1] *
                                   probe->seen[rows[x] + (down[x] > 0.5f)][columns[x] + (across[x] > 0.5f)];
        }
    }
}

/* What one patch says about its own displacement d: [xx xy; xy yy] d = [x; y]. */
typedef struct {
    float xx, xy, yy, x, y;
} patch_equations;

VG_INLINE patch_equations measure_patch(grid enrolled, const overlay *probe, int left, int top) {
    vg_cell xx = {0}, xy = {0}, yy = {0}, along_x = {0}, along_y = {0};
    for (int y = top; y < top + PATCH_SIDE; y++)
        for (int x = left; x < left + PATCH_SIDE; x++) {
            float weight = 0.5f * probe->shared[y][x];
            vg_cell slope_x = weight * (enrolled[y + 1][x + 2] - enrolled[y + 1][x]);
            vg_cell slope_y = weight * (enrolled[y + 2][x + 1] - enrolled[y][x + 1]);
            vg_cell difference = enrolled[y + 1][x + 1] - probe->cells[y][x];
            xx += slope_x * slope_x;
            xy += slope_x * slope_y;
            yy += slope_y * slope_y;
            along_x += slope_x * difference;
            along_y += slope_y * difference;
        }
    return (patch_equations){sum_of(xx), sum_of(xy), sum_of(yy), sum_of(along_x), sum_of(along_y)};
}

/* The terms, padded to a whole vector. */
typedef float term_row __attribute__((vector_size(8 * sizeof(float))));

/* Sums the patches' equations into those for the warp's terms, x's and then y's. Fills the upper triangle. */
VG_INLINE void gather_equations(grid enrolled, const overlay *probe, float normal[][UNKNOWNS], float *step) {
    term_row xx[TERMS] = {0}, xy[TERMS] = {0}, yy[TERMS] = {0}, along_x = {0}, along_y = {0};
    for (int top = 0; top < VG_CODE_SIDE; top += PATCH_SIDE)
        for (int left = 0; left < VG_CODE_SIDE; left += PATCH_SIDE) {
            patch_equations patch = measure_patch(enrolled, probe, left, top);
            float x = from_centre(left + (PATCH_SIDE - 1) / 2.0f),
                  y = from_centre(top + (PATCH_SIDE - 1) / 2.0f);
            term_row terms = {1, x, y, x * y, x * x - 1.0f / 3, y * y - 1.0f / 3};
            along_x += patch.x * terms;
            along_y += patch.y * terms;
            for (int i = 0; i < TERMS; i++) {
                term_row products = terms[i] * terms;
                xx[i] += patch.xx * products;
                xy[i] += patch.xy * products;
                yy[i] += patch.yy * products;
            }
        }
    size_t size = TERMS * sizeof(float);
    memcpy(step, &along_x, size);
    memcpy(step + TERMS, &along_y, size);
    for (int i = 0; i < TERMS; i++) {
        memcpy(&normal[i][0], &xx[i], size);
        memcpy(&normal[i][TERMS], &xy[i], size);
        memcpy(&normal[TERMS + i][TERMS], &yy[i], size);
    }
}

VG_INLINE void improve(grid enrolled, const overlay *probe, warp *map) {
    float normal[UNKNOWNS][UNKNOWNS] = {0}, step[UNKNOWNS];
    gather_equations(enrolled, probe, normal, step);
    float stiffness = STIFFNESS * (normal[0][0] + normal[TERMS][TERMS]) / 2;
    for (int i = AFFINE_TERMS; i < TERMS; i++) {
        normal[i][i] += stiffness;
        normal[TERMS + i][TERMS + i] += stiffness;
        step[i] -= stiffness * map->x[i];
        step[TERMS + i] -= stiffness * map->y[i];
    }
    /* Codes that share too little leave the equations singular, and the warp as it was. */
    if (LAPACKE_sposv_work(LAPACK_COL_MAJOR, 'L', UNKNOWNS, 1, (float *)normal, UNKNOWNS, step, UNKNOWNS))
        return;
    for (int i = 0; i < TERMS; i++) {
        map->x[i] += OVERSHOOT * step[i];
        map->y[i] += OVERSHOOT * step[TERMS + i];
    }
}

/* The correlation over the shared cells, times the square root of their number. */
VG_INLINE float agreement(grid enrolled, const overlay *probe) {
    vg_cell product = {0}, enrolled_energy = {0}, probe_energy = {0};
    float shared = 0;
    for (int y = 0; y < VG_CODE_SIDE; y++)
        for (int x = 0; x < VG_CODE_SIDE; x++) {
            vg_cell a = probe->shared[y][x] * enrolled[y + 1][x + 1],
                    b = probe->shared[y][x] * probe->cells[y][x];
            product += a * b;
            enrolled_energy += a * a;
            probe_energy += b * b;
            shared += probe->shared[y][x];
        }
    float energy = sum_of(enrolled_energy) * sum_of(probe_energy);
    return energy > 0 ? sum_of(product) * sqrtf(shared / energy) : 0;
}

VG_HOT static float fit(const vg_aligner *probe, const vg_vein_code *code, vg_coarse_pose pose,
                        float chance) {
    grid enrolled;
    float seen[VG_CODE_SIDE + 2][VG_CODE_SIDE + 2];
    spread_out(code, enrolled, seen);
    warp map = {.x = {pose.x, pose.zoom * HALF_SIDE, -pose.turn * HALF_SIDE},
                .y = {pose.y, pose.turn * HALF_SIDE, pose.zoom * HALF_SIDE}};
    overlay warped;
    for (int step = 0;; step++) {
        lay_over(probe, &map, seen, &warped);
        if (step == 1 || step == STEPS) {
            float evidence = agreement(enrolled, &warped) / chance;
            if (step == STEPS || evidence < WORTH_FINISHING)
                return evidence;
        }
        improve(enrolled, &warped, &map);
    }
}

float vg_aligned_evidence(const vg_aligner *probe, const vg_vein_code *enrolled) {
    /* The variance of a chance correlation is the sum of the products of the two autocorrelations, over the
     * number of cells. The geometric mean of the redundancies bounds that sum from above. */
    float chance = sqrtf(sqrtf(probe->redundancy * enrolled->redundancy));
    vg_coarse_pose pose = vg_search_pose(&probe->planes, enrolled);
    /* The search moves the cells but does not turn their lines, which costs a match cos(2 turn). */
    float coarse = pose.correlation / cosf(2 * pose.turn) * VG_CODE_SIDE / chance;
    return coarse < WORTH_STARTING ? coarse : fit(probe, enrolled, pose, chance);
}
