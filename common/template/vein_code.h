/* The vein code: which way the dark lines of a palm run, on a grid over the ROI. */
#pragma once

#include <stdint.h>

enum {
    VG_CODE_SIDE = 32,
    VG_CODE_CHANNELS = 4,
    VG_CODE_VALUES = VG_CODE_SIDE * VG_CODE_SIDE * VG_CODE_CHANNELS,
    VG_CODE_LIMIT = 7, /* every value lies within plus or minus this, so it is stored in four bits */
    VG_POOLED_SIDE = 12,
    VG_POOLED_VALUES = VG_POOLED_SIDE * VG_POOLED_SIDE * VG_CODE_CHANNELS,
};

typedef struct {
    /* A line at angle t gives (cos 2t, sin 2t, cos 4t, sin 4t). A cell of zeros was not seen. */
    int8_t cells[VG_CODE_SIDE][VG_CODE_SIDE][VG_CODE_CHANNELS];
    /* How many cells it takes to make one independent observation: 1 for white noise, more for a pattern
     * that is smooth or repeats, and so resembles others by chance more easily. */
    float redundancy;
} vg_vein_code;

/* One cell, as a vector of the compiler's. */
typedef float vg_cell __attribute__((vector_size(VG_CODE_CHANNELS * sizeof(float)), aligned(4), may_alias));

/* A way to look at a code: moved by (x, y) cells, and enlarged by 1 + zoom about its centre. */
typedef struct {
    float x, y, zoom;
} vg_code_pose;

/* The value for code->redundancy: the sum of the squared autocorrelation over nearby shifts. */
float vg_code_redundancy(const vg_vein_code *code);

/* Writes the VG_POOLED_VALUES local averages that the projection takes as input. */
void vg_code_pool(const vg_vein_code *code, vg_code_pose pose, float *pooled);
