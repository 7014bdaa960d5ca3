#include "common/template/scan.h"

#include <cblas.h>
#include <math.h>

static const float SHIFTS_ACROSS[] = {0, -1.5f, 1.5f, -3, 3}, SHIFTS_DOWN[] = {0, -1.5f, 1.5f};
static const float ZOOMS[] = {0, -0.12f, 0.12f};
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
    for (size_t i = 0, likely = 0, unlikely = VG_SCAN_LIKELY_POSES; i < VG_SCAN_MAX_POSES; i++) {
        vg_code_pose pose = pose_at(i);
        bool corner = fabsf(pose.x) > SHIFTS_ACROSS[2] && pose.y != 0 && pose.zoom != 0;
        vg_code_pool(code, pose, pooled + (corner ? unlikely++ : likely++) * VG_POOLED_VALUES);
    }
    vg_project(projection, pooled, VG_SCAN_MAX_POSES, coordinates);
}

static void narrow(float *vector, int16_t *pose) {
    set_length(vector, VG_SCAN_POSE_LENGTH);
    for (int i = 0; i < VG_VECTOR_BYTES; i++)
        pose[i] = (int16_t)vector[i];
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
}

void vg_scan_query_weigh(vg_scan_query *query, const float *weights) {
    for (size_t pose = 0; pose < query->count; pose++) {
        float vector[VG_VECTOR_BYTES];
        for (int i = 0; i < VG_VECTOR_BYTES; i++)
            vector[i] = weights[i] * query->poses[pose][i];
        narrow(vector, query->poses[pose]);
    }
}

VG_HOT void vg_scan_row(const int8_t *vectors, size_t count, int8_t *row) {
    float mean[VG_VECTOR_BYTES] = {0}, vector[VG_VECTOR_BYTES];
    for (size_t i = 0; i < count; i++) {
        widen(vectors + i * VG_VECTOR_BYTES, vector);
        set_length(vector, 1);
        cblas_saxpy(VG_VECTOR_BYTES, 1, vector, 1, mean, 1);
    }
    set_length(mean, VG_SCAN_ROW_LENGTH);
    for (int i = 0; i < VG_VECTOR_BYTES; i++) {
        int value = (int)(mean[i] + 1024.5f) - 1024;
        row[i] = (int8_t)CLAMP(value, -INT8_MAX, INT8_MAX);
    }
}

VG_HOT float vg_scan_likeness(const int8_t *row, const int8_t *other) {
    int32_t sum = 0;
    for (int i = 0; i < VG_VECTOR_BYTES; i++)
        sum += row[i] * other[i];
    return (float)sum / (VG_SCAN_ROW_LENGTH * VG_SCAN_ROW_LENGTH);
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
