#include "common/template/scan.h"

#include <cblas.h>
#include <math.h>

/* A row's coordinates then have a spread of 28, and a byte clips only those 4.5 times as large. */
static const float ROW_LENGTH = 320, POSE_LENGTH = 8192;

static const float SHIFTS_ACROSS[] = {0, -1.5f, 1.5f, -3, 3}, SHIFTS_DOWN[] = {0, -1.5f, 1.5f};
static const float ZOOMS[] = {0, -0.12f, 0.12f};
static const float BLEND_SPREAD = 1.4f;
G_STATIC_ASSERT(G_N_ELEMENTS(SHIFTS_ACROSS) * G_N_ELEMENTS(SHIFTS_DOWN) * G_N_ELEMENTS(ZOOMS) ==
                VG_SCAN_MAX_POSES);

static void set_length(float *vector, float length) {
    float found = sqrtf(cblas_sdot(VG_VECTOR_BYTES, vector, 1, vector, 1));
    cblas_sscal(VG_VECTOR_BYTES, found > 1e-12f ? length / found : 0, vector, 1);
}

static void widen(const int8_t *vector, float *coordinates) {
    for (int i = 0; i < VG_VECTOR_BYTES; i++)
        coordinates[i] = vector[i];
}

static vg_code_pose pose_at(size_t number) {
    size_t across = G_N_ELEMENTS(SHIFTS_ACROSS), down = G_N_ELEMENTS(SHIFTS_DOWN);
    return (vg_code_pose){SHIFTS_ACROSS[number % across], SHIFTS_DOWN[number / across % down],
                          ZOOMS[number / across / down]};
}

static void project_poses(const vg_projection *projection, const vg_vein_code *code, float *coordinates) {
    g_autofree float *pooled = g_new(float, VG_SCAN_MAX_POSES *VG_POOLED_VALUES);
    for (size_t i = 0; i < VG_SCAN_MAX_POSES; i++)
        vg_code_pool(code, pose_at(i), pooled + i * VG_POOLED_VALUES);
    vg_project(projection, pooled, VG_SCAN_MAX_POSES, coordinates);
}

static void narrow(float *vector, int16_t *pose) {
    set_length(vector, POSE_LENGTH);
    for (int i = 0; i < VG_VECTOR_BYTES; i++)
        pose[i] = (int16_t)vector[i];
}

/* Weighs each pose by its distance, in steps of the grid, from a plain shift by `across`. */
static void blend(const float *coordinates, size_t count, float across, int16_t *side) {
    float sum[VG_VECTOR_BYTES] = {0};
    for (size_t i = 0; i < count; i++) {
        vg_code_pose pose = pose_at(i);
        float x = (pose.x - across) / SHIFTS_ACROSS[1], y = pose.y / SHIFTS_DOWN[1],
              zoom = pose.zoom / ZOOMS[1];
        cblas_saxpy(VG_VECTOR_BYTES, expf(-(x * x + y * y + zoom * zoom) / BLEND_SPREAD),
                    coordinates + i * VG_VECTOR_BYTES, 1, sum, 1);
    }
    narrow(sum, side);
}

void vg_scan_query_fill(const vg_projection *projection, const vg_features *probe, vg_scan_query *query) {
    float coordinates[VG_SCAN_MAX_POSES * VG_VECTOR_BYTES];
    query->count = probe->preset == VG_MATCH_PAPER ? 1 : VG_SCAN_MAX_POSES;
    if (probe->preset == VG_MATCH_PAPER)
        widen(probe->vector, coordinates);
    else
        project_poses(projection, &probe->code, coordinates);
    for (size_t i = 0; i < query->count; i++)
        narrow(coordinates + i * VG_VECTOR_BYTES, query->poses[i]);
    blend(coordinates, query->count, SHIFTS_ACROSS[1], query->sides[0]);
    blend(coordinates, query->count, SHIFTS_ACROSS[2], query->sides[1]);
}

VG_HOT void vg_scan_row(const int8_t *vectors, size_t count, int8_t *row) {
    float mean[VG_VECTOR_BYTES] = {0}, vector[VG_VECTOR_BYTES];
    for (size_t i = 0; i < count; i++) {
        widen(vectors + i * VG_VECTOR_BYTES, vector);
        set_length(vector, 1);
        cblas_saxpy(VG_VECTOR_BYTES, 1, vector, 1, mean, 1);
    }
    set_length(mean, ROW_LENGTH);
    for (int i = 0; i < VG_VECTOR_BYTES; i++) {
        int value = (int)(mean[i] + copysignf(0.5f, mean[i]));
        row[i] = (int8_t)CLAMP(value, -INT8_MAX, INT8_MAX);
    }
}

VG_HOT int32_t vg_scan_best(const vg_scan_query *query, const int8_t *rows, size_t count) {
    int32_t best = INT32_MIN;
    for (size_t row = 0; row < count; row++)
        for (size_t pose = 0; pose < query->count; pose++) {
            int32_t dot = vg_scan_dot(query->poses[pose], rows + row * VG_VECTOR_BYTES);
            best = MAX(best, dot);
        }
    return best;
}
