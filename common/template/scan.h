/* The vectors of a gallery scan: one for each palm, and the probe's in several poses.
 *
 * No linear projection is blind to a hand that sits a little aside or nearer. The probe's vein code is
 * therefore projected in a grid of poses, and a palm ranks by the pose that suits it best. */
#pragma once

#include "common/base/simd.h"
#include "common/template/template.h"

enum {
    VG_SCAN_MAX_POSES = 45
};

typedef struct {
    int16_t poses[VG_SCAN_MAX_POSES][VG_VECTOR_BYTES]; /* of equal length */
    size_t count;
    /* Blends of the poses to the left and to the right: a rough stand-in for all of them. */
    int16_t sides[2][VG_VECTOR_BYTES];
} vg_scan_query;

void vg_scan_query_fill(const vg_projection *projection, const vg_features *probe, vg_scan_query *query);

/* Writes a palm's row: the mean direction of its `count` template vectors, at a fixed length. */
void vg_scan_row(const int8_t *vectors, size_t count, int8_t *row);

/* In proportion to the cosine. */
VG_INLINE int32_t vg_scan_dot(const int16_t *pose, const int8_t *row) {
    int32_t sum = 0;
    for (int i = 0; i < VG_VECTOR_BYTES; i++)
        sum += pose[i] * (int16_t)row[i];
    return sum;
}

/* The closer of the query's two sides. */
VG_INLINE int32_t vg_scan_rough(const vg_scan_query *query, const int8_t *row) {
    int32_t left = vg_scan_dot(query->sides[0], row), right = vg_scan_dot(query->sides[1], row);
    return MAX(left, right);
}

/* The greatest vg_scan_dot of any pose with any of `count` rows. */
int32_t vg_scan_best(const vg_scan_query *query, const int8_t *rows, size_t count);
