#include "services/liveness/network.h"

#include "common/base/simd.h"
#include "services/liveness/bank.h"
#include "services/liveness/coding.h"
#include "services/liveness/phase.h"

#include <math.h>

typedef struct {
    const vg_branch *branch;
    const vg_foreground *foreground;
    vg_bank banks[VG_MAX_STAGES];
    const float *grade_limits[VG_MAX_STAGES];
    uint32_t *next_histogram[VG_MAX_STAGES]; /* in the first cell's counts */
    size_t bins;                             /* from one cell's counts to the next's */
    int32_t *codes[VG_MAX_FILTERS];          /* a row of scratch for each filter */
} cascade;

/* Neighbouring pixels often share a bin, and each increment of one bin must wait for the last. Taking two
 * distant pixels in turn gives the processor something else to do. */
static void tally(const int32_t *codes, int from, int to, uint32_t *counts) {
    int half = (to - from) / 2;
    const int32_t *first = codes + from, *second = first + half;
#pragma GCC unroll 4
    for (int i = 0; i < half; i++) {
        counts[first[i]]++;
        counts[second[i]]++;
    }
    if ((to - from) % 2)
        counts[codes[to - 1]]++;
}

/* rows[1] holds the responses of row y; the rows above and below are needed by contrast coding alone. */
static void count_row(const cascade *work, int stage, int y, float *const *const rows[3]) {
    int count, filters = work->branch->filters[stage];
    const vg_run *runs = vg_foreground_row(work->foreground, y, &count);
    if (!count)
        return;
    int from = runs[0].from, to = runs[count - 1].to;
    vg_coding coding = work->branch->coding;
    if (coding == VG_CODING_CONTRAST)
        vg_code_contrasts(rows, filters, from, to, work->codes);
    else
        vg_code_signs(rows[1], filters, work->branch->path == VG_PATH_GREY ? 1e-3f : 1e-8f, from, to,
                      work->codes[0]);
    if (coding == VG_CODING_GRADED)
        vg_code_grades(rows[1], filters, work->grade_limits[stage], from, to, work->codes[0]);
    for (int channel = 0; channel < (coding == VG_CODING_CONTRAST ? filters : 1); channel++) {
        uint32_t *counts = work->next_histogram[stage] + channel * VG_INTRA_CODES * VG_INTER_CODES;
        for (int i = 0; i < count; i++)
            tally(work->codes[channel], runs[i].from, runs[i].to, counts + runs[i].cell * work->bins);
    }
}

/* The columns of row y that lie within `reach` of the foreground; from >= to if there are none. */
static void needed_columns(const vg_foreground *foreground, int y, int reach, int height, int *from,
                           int *to) {
    *from = INT_MAX;
    *to = 0;
    for (int near = MAX(y - reach, 0); near <= MIN(y + reach, height - 1); near++) {
        int count;
        const vg_run *runs = vg_foreground_row(foreground, near, &count);
        if (count) {
            *from = MIN(*from, runs[0].from - reach);
            *to = MAX(*to, runs[count - 1].to + reach);
        }
    }
}

/* Nothing else reads the last stage's responses, so only three rows of them exist at a time, in the fastest
 * cache, and only where they are counted. */
static void run_last_stage(const cascade *work, int stage, const vg_plane *map) {
    const vg_bank *bank = &work->banks[stage];
    int reach = work->branch->coding == VG_CODING_CONTRAST;
    g_auto(vg_plane) scratch = vg_plane_new(map->width, 3 * bank->count, 0);
    float *ring[3][VG_MAX_FILTERS];
    for (int i = 0; i < 3 * bank->count; i++)
        ring[i % 3][i / 3] = vg_plane_row(&scratch, i);
    for (int y = 0, from, to; y < map->height; y++) {
        needed_columns(work->foreground, y, reach, map->height, &from, &to);
        if (from >= to)
            continue;
        vg_bank_respond(bank, map, y, from, to, ring[reach * y % 3]);
        int ready = y - reach, middle = reach * ready;
        if (ready > 0)
            count_row(
                work, stage, ready,
                (float *const *const[]){ring[(middle + 2) % 3], ring[middle % 3], ring[(middle + 1) % 3]});
    }
}

static void count_planes(const cascade *work, int stage, const vg_plane *responses) {
    for (int y = 1; y < responses[0].height - 1; y++) {
        float *rows[3][VG_MAX_FILTERS];
        for (int i = 0; i < 3 * work->branch->filters[stage]; i++)
            rows[i % 3][i / 3] = vg_plane_row(&responses[i / 3], y - 1 + i % 3);
        count_row(work, stage, y, (float *const *const[]){rows[0], rows[1], rows[2]});
    }
}

static void run_stage(cascade *work, int stage, const vg_plane *map) {
    if (stage >= MIN(work->branch->stages, VG_MAX_STAGES) - 1) {
        run_last_stage(work, stage, map);
    } else {
        vg_plane responses[VG_MAX_FILTERS];
        vg_bank_apply(&work->banks[stage], map, responses);
        if (work->branch->counted[stage])
            count_planes(work, stage, responses);
        for (int i = 0; i < work->banks[stage].count; i++) {
            run_stage(work, stage + 1, &responses[i]);
            vg_plane_clear(&responses[i]);
        }
    }
    work->next_histogram[stage] += vg_stage_bins(work->branch, stage);
}

VG_HOT static void take_roots(const uint32_t *counts, size_t bins, float *features) {
    uint64_t total = 0;
    for (size_t i = 0; i < bins; i++)
        total += counts[i];
    float share = total ? 1.0f / (float)total : 0;
    for (size_t i = 0; i < bins; i++)
        features[i] = sqrtf((float)(int32_t)counts[i] * share);
}

vg_plane vg_branch_input(const vg_branch *branch, vg_view image) {
    return vg_path_map(image, branch->path, branch->side / 2);
}

void vg_branch_describe(const vg_branch *branch, const float *parameters, const vg_specimen *specimen,
                        float *features) {
    cascade work = {branch, &specimen->foreground, .bins = vg_branch_bins(branch)};
    g_autofree uint32_t *counts = g_new0(uint32_t, work.bins * specimen->foreground.cells);
    size_t row = (size_t)specimen->image.width + VG_PLANE_SLACK;
    g_autofree int32_t *codes = g_new(int32_t, VG_MAX_FILTERS * row);
    for (int i = 0; i < VG_MAX_FILTERS; i++)
        work.codes[i] = codes + i * row;
    uint32_t *histogram = counts;
    for (int stage = 0; stage < branch->stages; stage++) {
        vg_bank_prepare(&work.banks[stage], parameters + vg_stage_parameters(branch, stage), branch->side,
                        branch->filters[stage]);
        work.grade_limits[stage] = parameters + vg_stage_parameters(branch, stage + 1) - (VG_GRADES - 1);
        work.next_histogram[stage] = histogram;
        histogram += vg_stage_inputs(branch, stage) * vg_stage_bins(branch, stage);
    }
    g_auto(vg_plane) map = vg_branch_input(branch, specimen->image);
    run_stage(&work, 0, &map);
    for (int cell = 0; cell < specimen->foreground.cells; cell++)
        take_roots(counts + cell * work.bins, work.bins, features + cell * work.bins);
}
