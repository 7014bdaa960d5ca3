#include "services/feature/pattern.h"

#include "common/base/simd.h"
#include "common/image/roi.h"
#include "common/template/alignment.h"

#include <math.h>
#include <string.h>

/* In pixels of the halved ROI. */
enum {
    GRAIN_SPAN = 1,
    HAIR_SPAN = 2,
    LINE_SPAN = 3,
    VEIN_SPAN = 6,
    FOLD_SPAN = 12,
    TILE_SIDE = 4,
    TILES = VG_ROI_SIDE / 2 / TILE_SIDE,
};
static const float LEAST_CONTRAST = 0.018f;
/* A palm has detail of every size, so its curvature grows steadily with the span. That of noise stops growing
 * at the size of its blotches, and grows as the span squared below it. */
static const float LEAST_FINE_GROWTH = 1.03f, MOST_FINE_GROWTH = 6.4f; /* from GRAIN_SPAN to LINE_SPAN */
static const float LEAST_COARSE_GROWTH = 1.10f;                        /* from LINE_SPAN to FOLD_SPAN */
static const float LEAST_WHOLE_GROWTH = 1.4f;
/* The growth up to HAIR_SPAN, against the coarse growth. */
static const float LEAST_SLOWING = 0.24f, MOST_SLOWING = 2.1f;
static const float MOST_LEVEL = 0.55f;
static const float MOST_ONE_WAY = 0.97f;
static const float MOST_CROSSING = 0.48f;
static const float MOST_SQUARENESS = 0.37f;
static const float LEAST_COVERAGE = 1.0f / 3;
static const float MOST_FLOW = 0.3f;
static const float MOST_REDUNDANCY = 4.4f;
static const float MOST_SYMMETRY = 8.5f;

/* The mean distance from `level` of the Laplacian over `span`, where all five of its points were seen. With
 * `absolute` false, differences keep their sign. */
VG_HOT static float mean_laplacian(const vg_plane *image, const vg_plane *seen, int span, float level,
                                   bool absolute) {
    float total = 0, count = 1e-9f, mirror = absolute ? -1 : 1;
    ptrdiff_t down = span * image->stride;
    for (int y = span; y < image->height - span; y++) {
        const float *row = vg_plane_row(image, y), *mask = vg_plane_row(seen, y);
#pragma omp simd reduction(+ : total, count)
        for (int x = span; x < image->width - span; x++) {
            float whole = mask[x] * mask[x - span] * mask[x + span] * mask[x - down] * mask[x + down];
            float excess = row[x - span] + row[x + span] + row[x - down] + row[x + down] - 4 * row[x] - level;
            total += whole * MAX(excess, mirror * excess);
            count += whole;
        }
    }
    return total / count;
}

/* Less its mean, which is all that a lamp's fall-off gives. */
static float curvature(const vg_plane *image, const vg_plane *seen, int span) {
    return mean_laplacian(image, seen, span, mean_laplacian(image, seen, span, 0, false), true);
}

static bool has_detail_of_every_size(const vg_plane *image, const vg_plane *seen, float grain) {
    float line = curvature(image, seen, LINE_SPAN), fold = curvature(image, seen, FOLD_SPAN);
    float slowing = curvature(image, seen, HAIR_SPAN) / grain * line / fold;
    return line > LEAST_FINE_GROWTH * grain && line < MOST_FINE_GROWTH * grain &&
           fold > LEAST_COARSE_GROWTH * line && fold > LEAST_WHOLE_GROWTH * grain &&
           slowing > LEAST_SLOWING && slowing < MOST_SLOWING;
}

/* The share of the image that is exactly level, as heavy compression leaves it. The steps between its blocks
 * would be taken for lines, and they lie on one grid in every such image. */
VG_HOT static float level_share(const vg_plane *image, const vg_plane *seen) {
    float level = 0, count = 1e-9f;
    for (int y = 1; y < image->height; y++) {
        const float *row = vg_plane_row(image, y), *above = row - image->stride,
                    *mask = vg_plane_row(seen, y);
#pragma omp simd reduction(+ : level, count)
        for (int x = 1; x < image->width; x++) {
            level += mask[x] * (fabsf(row[x] - row[x - 1]) + fabsf(row[x] - above[x]) > 0 ? 0.0f : 1.0f);
            count += mask[x];
        }
    }
    return level / count;
}

/* The sums of square tiles, in which noise has averaged out. */
VG_INLINE void sum_tiles(const vg_plane *plane, float tiles[TILES][TILES]) {
    for (int y = 0; y < TILES; y++) {
        float columns[TILES * TILE_SIDE] = {0};
        for (int row = y * TILE_SIDE; row < (y + 1) * TILE_SIDE; row++)
            for (int x = 0; x < TILES * TILE_SIDE; x++)
                columns[x] += vg_plane_row(plane, row)[x];
        for (int x = 0; x < TILES; x++) {
            tiles[y][x] = 0;
            for (int i = 0; i < TILE_SIDE; i++)
                tiles[y][x] += columns[x * TILE_SIDE + i];
        }
    }
}

/* How nearly the slopes between tiles, less their mean, lie along one axis: 1 for stripes of any profile. */
VG_HOT static float one_wayness(const vg_plane *image, const vg_plane *seen, float grain) {
    float tiles[TILES][TILES], known[TILES][TILES];
    sum_tiles(image, tiles);
    sum_tiles(seen, known);
    float count = 1e-9f, across = 0, down = 0, xx = 0, xy = 0, yy = 0;
    for (int y = 1; y < TILES; y++)
        for (int x = 1; x < TILES; x++) {
            if (known[y][x] + known[y][x - 1] + known[y - 1][x] + known[y - 1][x - 1] <
                4 * TILE_SIDE * TILE_SIDE)
                continue;
            float u = tiles[y][x] - tiles[y - 1][x - 1], v = tiles[y][x - 1] - tiles[y - 1][x];
            count++;
            across += u;
            down += v;
            xx += u * u;
            xy += u * v;
            yy += v * v;
        }
    xx -= across * across / count;
    xy -= across * down / count;
    yy -= down * down / count;
    /* White noise of variance v has a curvature of sqrt(40 v / pi), and adds 2 v a pixel to both slopes. */
    float noise = count * 4 * TILE_SIDE * TILE_SIDE * grain * grain * (float)M_PI / 40;
    return hypotf(xx - yy, 2 * xy) / fmaxf(xx + yy - noise, 1e-9f);
}

bool vg_has_relief(const vg_plane *image, const vg_plane *seen) {
    float grain = curvature(image, seen, GRAIN_SPAN);
    return curvature(image, seen, VEIN_SPAN) > LEAST_CONTRAST &&
           has_detail_of_every_size(image, seen, grain) && level_share(image, seen) < MOST_LEVEL &&
           one_wayness(image, seen, grain) < MOST_ONE_WAY;
}

/* The energy of the 4t channels against that of the 2t channels. Lines that cross at right angles, as in
 * grain and at the corners of blocks, cancel in the second and add up in the first. */
VG_HOT static float crossing(const vg_vein_code *code) {
    const int8_t *values = (const int8_t *)code->cells;
    int32_t twice = 1, four_times = 0;
    for (int i = 0; i < VG_CODE_VALUES; i += VG_CODE_CHANNELS) {
        twice += values[i] * values[i] + values[i + 1] * values[i + 1];
        four_times += values[i + 2] * values[i + 2] + values[i + 3] * values[i + 3];
    }
    return (float)four_times / twice;
}

/* How far the 4t channels keep to one axis, from 0 to 1. They do when the lines follow a square grid. */
VG_HOT static float squareness(const vg_vein_code *code) {
    const int8_t *values = (const int8_t *)code->cells;
    int32_t cosines = 0, sines = 0, both = 0;
    for (int i = 0; i < VG_CODE_VALUES; i += VG_CODE_CHANNELS) {
        cosines += values[i + 2] * values[i + 2];
        sines += values[i + 3] * values[i + 3];
        both += values[i + 2] * values[i + 3];
    }
    return hypotf(cosines - sines, 2 * both) / (cosines + sines + 1);
}

/* The share of the cells that hold a line. */
static float coverage(const vg_vein_code *code) {
    static const int8_t NOTHING[VG_CODE_CHANNELS];
    int count = 0;
    for (int y = 0; y < VG_CODE_SIDE; y++)
        for (int x = 0; x < VG_CODE_SIDE; x++)
            count += memcmp(code->cells[y][x], NOTHING, sizeof NOTHING) != 0;
    return (float)count / (VG_CODE_SIDE * VG_CODE_SIDE);
}

/* A drawn figure looks the same upside down. A palm is a stranger to itself that way. */
static float symmetry(const vg_vein_code *code) {
    vg_vein_code turned = {.redundancy = code->redundancy};
    for (int y = 0, last = VG_CODE_SIDE - 1; y <= last; y++)
        for (int x = 0; x <= last; x++)
            memcpy(turned.cells[y][x], code->cells[last - y][last - x], VG_CODE_CHANNELS);
    vg_aligner aligner;
    vg_aligner_prepare(&aligner, code);
    return vg_aligned_evidence(&aligner, &turned);
}

bool vg_is_irregular(const vg_vein_code *code, float flow) {
    return flow < MOST_FLOW && code->redundancy < MOST_REDUNDANCY && coverage(code) > LEAST_COVERAGE &&
           crossing(code) < MOST_CROSSING && squareness(code) < MOST_SQUARENESS &&
           symmetry(code) < MOST_SYMMETRY;
}
