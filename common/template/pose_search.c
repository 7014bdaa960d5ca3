/* Each of 4 x 4 blocks of the enrolled code is correlated with the probe at every shift, once. Within a block
 * a small turn or zoom is nearly a shift, so the correlation of the whole code in any pose is a sum of
 * sixteen of those numbers. Trying 55 turns and zooms then costs less than the shifts did. */
#include "common/template/pose_search.h"

#include "common/base/simd.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum {
    BLOCK_SIDE = 8,
    BLOCKS_ACROSS = VG_CODE_SIDE / BLOCK_SIDE,
    BLOCKS = BLOCKS_ACROSS * BLOCKS_ACROSS,
    SHIFTS_ACROSS = 16, /* -8 to 7 cells: one vector */
    REACH_DOWN = 6,
    SHIFTS_DOWN = 2 * REACH_DOWN + 1, /* as many sums as there are registers to hold them */
    TURNS = 5,
    ZOOMS = 2,
    STEPS_PER_UNIT = 14, /* a step of turn or zoom is 1/14: it moves the outer blocks by about one cell */
    BORDER = 6,          /* the furthest that turn and zoom together move a block */
    HEADROOM_BITS = 2,   /* dropped from each block's sum, so that sixteen of them fit in 16 bits */
};
G_STATIC_ASSERT(VG_CODE_SIDE *VG_CODE_SIDE *VG_SEARCH_CHANNELS *VG_CODE_LIMIT *VG_CODE_LIMIT >>
                HEADROOM_BITS < INT16_MAX);

typedef int16_t shift_row
    __attribute__((vector_size(SHIFTS_ACROSS * sizeof(int16_t)), aligned(2), may_alias));

/* One block's correlation at each shift, inside a border of zeros. */
typedef int16_t surface[SHIFTS_DOWN + 2 * BORDER][SHIFTS_ACROSS + 2 * BORDER];

VG_INLINE int32_t energy_of(const vg_vein_code *code) {
    const int8_t *values = (const int8_t *)code->cells;
    int32_t energy = 0;
    for (int i = 0; i < VG_CODE_VALUES; i += VG_CODE_CHANNELS)
        energy += values[i] * values[i] + values[i + 1] * values[i + 1];
    return energy;
}

void vg_search_planes_fill(const vg_vein_code *probe, vg_search_planes *planes) {
    memset(planes, 0, sizeof *planes);
    for (int c = 0; c < VG_SEARCH_CHANNELS; c++)
        for (int y = 0; y < VG_CODE_SIDE; y++)
            for (int x = 0; x < VG_CODE_SIDE; x++)
                planes->planes[c][y + VG_SEARCH_MARGIN][x + VG_SEARCH_MARGIN] =
                    (int16_t)probe->cells[y][x][c];
    planes->energy = energy_of(probe);
}

VG_INLINE void correlate_block(const vg_search_planes *probe, const vg_vein_code *enrolled, int block,
                               surface result) {
    int left = block % BLOCKS_ACROSS * BLOCK_SIDE, top = block / BLOCKS_ACROSS * BLOCK_SIDE;
    shift_row sums[SHIFTS_DOWN] = {0};
    for (int c = 0; c < VG_SEARCH_CHANNELS; c++)
        for (int y = top; y < top + BLOCK_SIDE; y++)
#pragma GCC unroll 1
            for (int x = left; x < left + BLOCK_SIDE; x++) {
                int16_t value = (int16_t)enrolled->cells[y][x][c];
#pragma GCC unroll 16
                for (int dy = 0; dy < SHIFTS_DOWN; dy++)
                    sums[dy] +=
                        value *
                        *(const shift_row *)&probe->planes[c][y + VG_SEARCH_MARGIN - REACH_DOWN + dy][x];
            }
#pragma GCC unroll 16
    for (int dy = 0; dy < SHIFTS_DOWN; dy++)
        *(shift_row *)&result[BORDER + dy][BORDER] = sums[dy] >> HEADROOM_BITS;
}

VG_INLINE int nearest_cell(int steps) {
    return (steps + BORDER * STEPS_PER_UNIT + STEPS_PER_UNIT / 2) / STEPS_PER_UNIT - BORDER;
}

/* Writes the whole code's correlation at each shift, for one turn and zoom. */
VG_INLINE void sum_blocks(surface *surfaces, int turn, int zoom, int16_t *totals) {
    shift_row sums[SHIFTS_DOWN] = {0};
#pragma GCC unroll 1
    for (int block = 0; block < BLOCKS; block++) {
        int x = block % BLOCKS_ACROSS * BLOCK_SIDE - (VG_CODE_SIDE - BLOCK_SIDE) / 2;
        int y = block / BLOCKS_ACROSS * BLOCK_SIDE - (VG_CODE_SIDE - BLOCK_SIDE) / 2;
        int left = BORDER + nearest_cell(zoom * x - turn * y),
            top = BORDER + nearest_cell(turn * x + zoom * y);
#pragma GCC unroll 16
        for (int dy = 0; dy < SHIFTS_DOWN; dy++)
            sums[dy] += *(const shift_row *)&surfaces[block][top + dy][left];
    }
#pragma GCC unroll 16
    for (int dy = 0; dy < SHIFTS_DOWN; dy++)
        ((shift_row *)totals)[dy] = sums[dy];
}

VG_HOT vg_coarse_pose vg_search_pose(const vg_search_planes *probe, const vg_vein_code *enrolled) {
    surface surfaces[BLOCKS] = {0};
    for (int block = 0; block < BLOCKS; block++)
        correlate_block(probe, enrolled, block, surfaces[block]);

    int16_t best = 0;
    vg_coarse_pose pose = {0};
    for (int turn = -TURNS; turn <= TURNS; turn++)
        for (int zoom = -ZOOMS; zoom <= ZOOMS; zoom++) {
            int16_t totals[SHIFTS_DOWN * SHIFTS_ACROSS], peak = 0;
            sum_blocks(surfaces, turn, zoom, totals);
            for (int i = 0; i < SHIFTS_DOWN * SHIFTS_ACROSS; i++)
                peak = MAX(peak, totals[i]);
            if (peak <= best)
                continue;
            best = peak;
            int at = 0;
            while (totals[at] != peak)
                at++;
            int x = at % SHIFTS_ACROSS - VG_SEARCH_MARGIN, y = at / SHIFTS_ACROSS - REACH_DOWN;
            pose = (vg_coarse_pose){x, y, (float)turn / STEPS_PER_UNIT, (float)zoom / STEPS_PER_UNIT};
        }
    if (best > 0)
        pose.correlation = (best << HEADROOM_BITS) / sqrtf((float)probe->energy * energy_of(enrolled));
    return pose;
}
