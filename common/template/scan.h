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
    int16_t poses[VG_SCAN_MAX_POSES]
                 [VG_VECTOR_BYTES]; /* of equal length; the first is the probe as it came */
    size_t count;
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

/* The greatest vg_scan_dot of any of the first `poses` poses with any of `count` rows. */
int32_t vg_scan_best(const vg_scan_query *query, size_t poses, const int8_t *rows, size_t count);
