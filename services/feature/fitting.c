/* The paper preset hands pixels straight to SDSPCA-NPE. The default preset first whitens the pooled vein
 * codes by how much they vary within a palm, so that the leading directions are those that tell palms apart
 * and survive a small misalignment. It then makes the result orthonormal, so that every direction counts
 * alike. */
#include "services/feature/fitting.h"

#include "common/base/random.h"
#include "services/feature/extractor.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

enum {
    SYMMETRIES = 8, /* of a square */
    JITTERED_COPIES = 4,
    ROLL_RIGHT = 11, /* in cells */
    ROLL_DOWN = 7,
};
/* The misalignment that is left between the poses of a scan, as standard deviations. */
static const float JITTER_CELLS = 0.6f;
static const float JITTER_ZOOM = 0.035f;
/* Added to the within-palm variance of every input, as a share of its mean. */
static const float SHRINKAGE = 1.0f;

struct vg_fitting {
    vg_match_preset preset;
    int count, width;
    float *values, *mean;
    uint32_t *labels;
    float *whitener; /* U of the within-palm scatter U' U; `values` have been multiplied by its inverse */
};

void vg_fitting_free(vg_fitting *fitting) {
    if (!fitting)
        return;
    g_free(fitting->values);
    g_free(fitting->mean);
    g_free(fitting->labels);
    g_free(fitting->whitener);
    g_free(fitting);
}

void vg_fit_clear(vg_fit *fit) {
    g_clear_pointer(&fit->weights, g_free);
}

static void reflect(const vg_roi *roi, int symmetry, vg_roi *result) {
    for (int y = 0; y < VG_ROI_SIDE; y++)
        for (int x = 0; x < VG_ROI_SIDE; x++) {
            int u = symmetry & 1 ? VG_ROI_SIDE - 1 - x : x, v = symmetry & 2 ? VG_ROI_SIDE - 1 - y : y;
            result->pixels[y * VG_ROI_SIDE + x] =
                roi->pixels[symmetry & 4 ? u * VG_ROI_SIDE + v : v * VG_ROI_SIDE + u];
        }
}

/* Adds a row for each example with a pattern, and keeps its code. */
static void add_rows(vg_fitting *fitting, const vg_example *examples, size_t count, int symmetry,
                     vg_vein_code *codes) {
    for (size_t i = 0; i < count; i++) {
        vg_roi roi;
        vg_features features;
        reflect(examples[i].roi, symmetry, &roi);
        if (!vg_describe(fitting->preset, &roi, &features,
                         fitting->values + (size_t)fitting->count * fitting->width))
            continue;
        codes[fitting->count] = features.code;
        fitting->labels[fitting->count++] = examples[i].palm * SYMMETRIES + symmetry;
    }
}

static void average(const float *rows, int count, size_t width, float *mean) {
    memset(mean, 0, width * sizeof *mean);
    for (int i = 0; i < count; i++)
        cblas_saxpy(width, 1.0f / count, rows + i * width, 1, mean, 1);
}

/* Adds how one palm's captures, each jittered a few times, differ from their mean. */
static void add_scatter(vg_fitting *fitting, const vg_vein_code *codes, int first, int count,
                        vg_random *random) {
    float centre[VG_POOLED_VALUES], copies[JITTERED_COPIES][VG_POOLED_VALUES];
    average(fitting->values + (size_t)first * VG_POOLED_VALUES, count, VG_POOLED_VALUES, centre);
    for (int row = first; row < first + count; row++) {
        for (int i = 0; i < JITTERED_COPIES; i++) {
            vg_code_pose pose;
            pose.x = JITTER_CELLS * vg_random_normal(random);
            pose.y = JITTER_CELLS * vg_random_normal(random);
            pose.zoom = JITTER_ZOOM * vg_random_normal(random);
            vg_code_pool(&codes[row], pose, copies[i]);
            cblas_saxpy(VG_POOLED_VALUES, -1, centre, 1, copies[i], 1);
        }
        cblas_ssyrk(CblasRowMajor, CblasUpper, CblasTrans, VG_POOLED_VALUES, JITTERED_COPIES,
                    1.0f / (JITTERED_COPIES * fitting->count), (const float *)copies, VG_POOLED_VALUES, 1,
                    fitting->whitener, VG_POOLED_VALUES);
    }
}

static vg_status find_whitener(vg_fitting *fitting, const vg_vein_code *codes) {
    int width = fitting->width;
    fitting->whitener = g_new0(float, width *width);
    vg_random random = vg_random_seeded(1, 0);
    for (int first = 0, end = 0; first < fitting->count; first = end) {
        while (end < fitting->count && fitting->labels[end] == fitting->labels[first])
            end++;
        add_scatter(fitting, codes, first, end - first, &random);
    }
    float shrinkage = SHRINKAGE * cblas_sasum(width, fitting->whitener, width + 1) / width;
    for (int i = 0; i < width; i++)
        fitting->whitener[i * width + i] += shrinkage;
    if (LAPACKE_spotrf(LAPACK_ROW_MAJOR, 'U', width, fitting->whitener, width))
        return vg_fail(VG_INTERNAL, "the within-palm scatter cannot be factored");
    return vg_ok();
}

/* Moves the cells, and brings those that fall off one side back on the other. */
static vg_vein_code rolled(const vg_vein_code *code, int right, int down) {
    vg_vein_code result = {.redundancy = code->redundancy};
    for (int y = 0; y < VG_CODE_SIDE; y++)
        for (int x = 0; x < VG_CODE_SIDE; x++)
            memcpy(result.cells[(y + down) % VG_CODE_SIDE][(x + right) % VG_CODE_SIDE], code->cells[y][x],
                   VG_CODE_CHANNELS);
    return result;
}

/* A few palms show too few of the ways in which palms differ, and directions fitted to them serve other palms
 * badly. So each mirrored copy of a palm, after its first, is rolled far enough to count as a new palm. */
static void vary_copies(vg_fitting *fitting, const vg_vein_code *codes) {
    uint32_t palm = UINT32_MAX, unused_label = UINT32_MAX;
    for (int row = 0, repeat = 0; row < fitting->count; row++) {
        repeat = fitting->labels[row] == palm ? repeat + 1 : 0;
        palm = fitting->labels[row];
        if (!repeat || palm % SYMMETRIES == 0)
            continue;
        vg_vein_code code = rolled(&codes[row], repeat * ROLL_RIGHT, repeat * ROLL_DOWN);
        vg_code_pool(&code, (vg_code_pose){0}, fitting->values + (size_t)row * VG_POOLED_VALUES);
        fitting->labels[row] = unused_label--;
    }
}

vg_status vg_fitting_new(vg_match_preset preset, const vg_example *examples, size_t count, size_t rows_wanted,
                         vg_fitting **fitting) {
    int symmetries = preset == VG_MATCH_PAPER ? 1 : CLAMP(rows_wanted / MAX(count, 1), 1, SYMMETRIES);
    size_t width = vg_projection_inputs(preset), rows = count * symmetries;
    g_autoptr(vg_fitting) made = g_new(vg_fitting, 1);
    *made =
        (vg_fitting){preset, 0, width, g_new(float, rows *width), g_new(float, width), g_new(uint32_t, rows)};
    g_autofree vg_vein_code *codes = g_new(vg_vein_code, rows);
    for (int symmetry = 0; symmetry < symmetries; symmetry++)
        add_rows(made, examples, count, symmetry, codes);
    if (made->count < 2)
        return vg_fail(
            VG_INVALID_ARGUMENT,
            "too few of the training images show a vein pattern: check them with `veingate inspect`");

    if (preset == VG_MATCH_DEFAULT) {
        VG_TRY(find_whitener(made, codes));
        vary_copies(made, codes);
    }
    average(made->values, made->count, width, made->mean);
    for (int row = 0; row < made->count; row++)
        cblas_saxpy(width, -1, made->mean, 1, made->values + row * width, 1);
    if (made->whitener)
        cblas_strsm(CblasRowMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, made->count, width, 1,
                    made->whitener, width, made->values, width);
    *fitting = g_steal_pointer(&made);
    return vg_ok();
}

/* Makes the directions orthonormal, and folds the whitening into them. */
static vg_status finish_whitened(const vg_fitting *fitting, float *directions, int k) {
    float reflectors[VG_VECTOR_BYTES];
    if (LAPACKE_sgeqrf(LAPACK_ROW_MAJOR, fitting->width, k, directions, k, reflectors) ||
        LAPACKE_sorgqr(LAPACK_ROW_MAJOR, fitting->width, k, k, directions, k, reflectors))
        return vg_fail(VG_INTERNAL, "the projection cannot be made orthonormal");
    cblas_strsm(CblasRowMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, fitting->width, k, 1,
                fitting->whitener, fitting->width, directions, k);
    return vg_ok();
}

vg_status vg_fitting_solve(const vg_fitting *fitting, const vg_sdspca_settings *settings,
                           const vg_progress *progress, vg_fit *fit) {
    vg_sdspca_settings used = *settings;
    used.neighbours = MIN(used.neighbours, fitting->count - 1);
    int k = fit->dimensions = used.dimensions = MIN(used.dimensions, fitting->count - 1);
    g_autofree float *directions = g_new0(float, (size_t)fitting->width *k);
    vg_samples samples = {fitting->values, fitting->labels, fitting->count, fitting->width};
    VG_TRY(vg_sdspca_solve(samples, &used, progress, directions, &fit->outcome));
    if (fitting->whitener)
        VG_TRY(finish_whitened(fitting, directions, k));
    fit->weights = g_new0(float, (size_t)fitting->width *VG_VECTOR_BYTES);
    cblas_somatcopy(CblasRowMajor, CblasNoTrans, fitting->width, k, 1, directions, k, fit->weights,
                    VG_VECTOR_BYTES);
    fit->projection =
        (vg_projection){fitting->preset, fitting->mean, fit->weights, vg_calibration_built_in()};
    return vg_ok();
}
