#include "services/liveness/filters.h"

#include "common/base/random.h"
#include "services/liveness/bank.h"
#include "services/liveness/coding.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

enum {
    SPECIMENS = 48,
    PATCHES = 60000, /* for each stage */
};

typedef struct {
    const vg_branch *branch;
    vg_bank banks[VG_MAX_STAGES];
    int stage; /* the one being learned */
    size_t patches_per_map;
    vg_random random;
    GArray *patches; /* each element is one patch, less its mean */
} sampler;

static void take_patch(sampler *work, const vg_plane *map, int x, int y) {
    int side = work->branch->side, taps = side * side;
    float patch[VG_MAX_FILTER_SIDE * VG_MAX_FILTER_SIDE], sum = 0;
    for (int i = 0; i < taps; i++)
        sum += patch[i] = vg_plane_row(map, y - side / 2 + i / side)[x - side / 2 + i % side];
    for (int i = 0; i < taps; i++)
        patch[i] -= sum / taps;
    g_array_append_vals(work->patches, patch, 1);
}

/* Walks the foreground in steps of random length, which cannot fall into step with a periodic texture. */
static void take_patches(sampler *work, const vg_plane *map, const vg_foreground *foreground) {
    uint32_t longest = (uint32_t)(2 * foreground->pixels / work->patches_per_map) + 1;
    int skip = 0;
    for (int y = 0, count; y < map->height; y++) {
        const vg_run *runs = vg_foreground_row(foreground, y, &count);
        for (int i = 0; i < count; i++) {
            int x = runs[i].from + skip;
            for (; x < runs[i].to; x += 1 + (int)vg_random_below(&work->random, longest))
                take_patch(work, map, x, y);
            skip = x - runs[i].to;
        }
    }
}

static void sample_stage_inputs(sampler *work, int stage, const vg_plane *map,
                                const vg_foreground *foreground) {
    if (stage >= MIN(work->stage, VG_MAX_STAGES - 1)) {
        take_patches(work, map, foreground);
        return;
    }
    vg_plane responses[VG_MAX_FILTERS];
    vg_bank_apply(&work->banks[stage], map, responses);
    for (int i = 0; i < work->banks[stage].count; i++) {
        sample_stage_inputs(work, stage + 1, &responses[i], foreground);
        vg_plane_clear(&responses[i]);
    }
}

/* Makes an eigenvector exactly even or odd, as it is but for rounding, and fixes the sign that LAPACK leaves
 * free: its first large weight is positive. */
static void settle_filter(const double *vector, int taps, float *filter) {
    double agreement = 0, norm = 0, largest = 0;
    for (int i = 0; i < taps; i++)
        agreement += vector[i] * vector[taps - 1 - i];
    for (int i = 0; i < taps; i++) {
        filter[i] = (float)(vector[i] + (agreement < 0 ? -vector[taps - 1 - i] : vector[taps - 1 - i]));
        norm += filter[i] * filter[i];
        largest = MAX(largest, fabsf(filter[i]));
    }
    int first = 0;
    while (first < taps - 1 && fabsf(filter[first]) < largest / 2)
        first++;
    cblas_sscal(taps, copysignf((float)(1 / sqrt(norm)), filter[first]), filter, 1);
}

static vg_status principal_components(const GArray *patches, int taps, int count, float *filters) {
    g_autofree float *scatter = g_new(float, taps *taps);
    g_autofree double *vectors = g_new(double, taps *taps), *values = g_new(double, taps);
    const float *rows = (const float *)patches->data;
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, taps, taps, (int)patches->len, 1, rows, taps, rows,
                taps, 0, scatter, taps);
    /* Each patch counts also as turned by half a turn, which reverses the order of its pixels. */
    for (int i = 0; i < taps * taps; i++)
        vectors[i] = (double)scatter[i] + scatter[taps * taps - 1 - i];
    if (LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'U', taps, vectors, taps, values))
        return vg_fail(VG_INTERNAL, "the principal components of the patches did not converge");
    for (int i = 0; i < count; i++)
        settle_filter(vectors + (taps - 1 - i) * taps, taps, filters + i * taps);
    return vg_ok();
}

static int by_value(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The limits that make every grade equally common. A part of the patches is enough for that. */
static void grade_limits(const GArray *patches, const float *filters, int taps, int count, float *limits) {
    size_t step = patches->len / 8192 + 1, taken = (patches->len + step - 1) / step;
    g_autofree float *strengths = g_new0(float, taken);
    for (size_t i = 0; i < taken; i++)
        for (int f = vg_first_graded(count); f < count; f++)
            strengths[i] += fabsf(
                cblas_sdot(taps, (const float *)patches->data + i * step * taps, 1, filters + f * taps, 1));
    qsort(strengths, taken, sizeof(float), by_value);
    for (int grade = 1; grade < VG_GRADES; grade++)
        limits[grade - 1] = strengths[taken * grade / VG_GRADES];
}

vg_status vg_branch_learn(const vg_branch *branch, const vg_specimen *specimens, size_t count, uint64_t seed,
                          float **parameters) {
    g_autofree float *learned = g_new(float, vg_stage_parameters(branch, branch->stages));
    sampler work = {branch, .random = vg_random_seeded(seed, 0)};
    int taps = branch->side * branch->side;
    size_t taken = MIN(count, SPECIMENS);
    for (int stage = 0; stage < branch->stages; stage++) {
        g_autoptr(GArray) patches = g_array_new(false, false, (guint)taps * sizeof(float));
        work.patches = patches;
        work.stage = stage;
        work.patches_per_map = PATCHES / (taken * vg_stage_inputs(branch, stage)) + 1;
        for (size_t i = 0; i < taken; i++) {
            const vg_specimen *specimen = &specimens[i * count / taken];
            g_auto(vg_plane) map = vg_branch_input(branch, specimen->image);
            sample_stage_inputs(&work, 0, &map, &specimen->foreground);
        }
        int filters = branch->filters[stage];
        float *weights = learned + vg_stage_parameters(branch, stage);
        VG_TRY(principal_components(patches, taps, filters, weights));
        grade_limits(patches, weights, taps, filters, weights + filters * taps);
        vg_bank_prepare(&work.banks[stage], weights, branch->side, filters);
    }
    *parameters = g_steal_pointer(&learned);
    return vg_ok();
}
