#include "common/template/vein_code.h"

#include "common/base/simd.h"

#include <glib.h>
#include <math.h>

enum {
    ROW_VALUES = VG_CODE_SIDE * VG_CODE_CHANNELS,
    REDUNDANCY_REACH = 6,
    POOL_TAPS = 7,
};

VG_HOT float vg_code_redundancy(const vg_vein_code *code) {
    /* Each row is followed by zeros, so that a shift of the flattened code does not wrap into the next. */
    enum {
        STRIDE = (VG_CODE_SIDE + 8) * VG_CODE_CHANNELS,
        LENGTH = VG_CODE_SIDE * STRIDE
    };
    int16_t flat[LENGTH + (REDUNDANCY_REACH + 1) * STRIDE] = {0};
    for (int y = 0; y < VG_CODE_SIDE; y++)
        for (int i = 0; i < ROW_VALUES; i++)
            flat[y * STRIDE + i] = (int16_t)((const int8_t *)code->cells)[y * ROW_VALUES + i];

    float energy = 0, total = 0;
    for (int dy = 0; dy <= REDUNDANCY_REACH; dy++)
        for (int dx = dy ? -REDUNDANCY_REACH : 0; dx <= REDUNDANCY_REACH; dx++) {
            const int16_t *shifted = flat + dy * STRIDE + dx * VG_CODE_CHANNELS;
            int32_t sum = 0;
            for (int i = 0; i < LENGTH; i++)
                sum += flat[i] * shifted[i];
            if (dx || dy)
                total += 2.0f * sum * sum; /* and the same for the opposite shift */
            else
                energy = sum;
        }
    return energy > 0 ? 1 + total / (energy * energy) : 1;
}

/* The cells that one pooled value draws on, along one axis. */
typedef struct {
    int first;
    float weights[POOL_TAPS];
} window;

VG_INLINE void place_windows(float shift, float zoom, window *windows) {
    const float step = (float)VG_CODE_SIDE / VG_POOLED_SIDE, radius = POOL_TAPS / 2.0f;
    for (int i = 0; i < VG_POOLED_SIDE; i++) {
        float centre =
            (VG_CODE_SIDE - 1) / 2.0f + ((i + 0.5f) * step - VG_CODE_SIDE / 2.0f - shift) / (1 + zoom);
        int first = (int)ceilf(centre - radius);
        windows[i].first = CLAMP(first, 0, VG_CODE_SIDE - POOL_TAPS);
        for (int tap = 0; tap < POOL_TAPS; tap++) {
            float t = (windows[i].first + tap - centre) / radius, bell = MAX(1 - t * t, 0.0f);
            windows[i].weights[tap] = bell * bell * bell;
        }
    }
}

VG_HOT void vg_code_pool(const vg_vein_code *code, vg_code_pose pose, float *pooled) {
    window across[VG_POOLED_SIDE], down[VG_POOLED_SIDE];
    place_windows(pose.x, pose.zoom, across);
    place_windows(pose.y, pose.zoom, down);
    for (int y = 0; y < VG_POOLED_SIDE; y++) {
        float row[ROW_VALUES] = {0};
        const int8_t *values = (const int8_t *)code->cells + down[y].first * ROW_VALUES;
        for (int tap = 0; tap < POOL_TAPS; tap++)
            for (int i = 0; i < ROW_VALUES; i++)
                row[i] += down[y].weights[tap] * values[tap * ROW_VALUES + i];
        for (int x = 0; x < VG_POOLED_SIDE; x++) {
            vg_cell sum = {0};
            for (int tap = 0; tap < POOL_TAPS; tap++)
                sum += across[x].weights[tap] * ((const vg_cell *)row)[across[x].first + tap];
            ((vg_cell *)pooled)[y * VG_POOLED_SIDE + x] = sum;
        }
    }
}
