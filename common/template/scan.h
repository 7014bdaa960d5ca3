/* The vectors of a gallery scan: one for each palm, and the probe's in several poses.
 *
 * No linear projection is blind to a hand that sits a little aside or nearer. The probe's vein code is
 * therefore projected in a grid of poses, and a palm ranks by the pose that suits it best. */
#pragma once

#include "common/base/simd.h"
#include "common/template/template.h"

enum {
    VG_SCAN_MAX_POSES = 45,
    VG_SCAN_LIKELY_POSES = 37, /* the first; the rest are the corners of the grid */
    VG_SCAN_POSE_LENGTH = 8192,
    /* A row's coordinates then have a spread of 18, with room in a byte for one that all of a camera's palms
     * share. */
    VG_SCAN_ROW_LENGTH = 200,
};

typedef struct {
    int16_t poses[VG_SCAN_MAX_POSES][VG_VECTOR_BYTES]; /* of equal length */
    size_t count;
} vg_scan_query;

void vg_scan_query_fill(const vg_projection *projection, const vg_features *probe, vg_scan_query *query);

/* Multiplies each coordinate of every pose by its weight, and restores the poses' length. */
void vg_scan_query_weigh(vg_scan_query *query, const float *weights);

/* Writes a palm's row: the mean direction of its `count` template vectors, at a fixed length. */
void vg_scan_row(const int8_t *vectors, size_t count, int8_t *row);

/* In proportion to the cosine. */
VG_INLINE int32_t vg_scan_dot(const int16_t *pose, const int8_t *row) {
    int32_t sum = 0;
    for (int i = 0; i < VG_VECTOR_BYTES; i++)
        sum += pose[i] * (int16_t)row[i];
    return sum;
}

/* The cosine of two rows. */
float vg_scan_likeness(const int8_t *row, const int8_t *other);

/* The greatest vg_scan_dot of any pose with any of `count` rows. */
int32_t vg_scan_best(const vg_scan_query *query, const int8_t *rows, size_t count);
