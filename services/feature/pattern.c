#include "services/feature/pattern.h"

#include "common/base/simd.h"
#include "common/template/alignment.h"

#include <math.h>
#include <string.h>

/* In pixels of the halved ROI. */
enum {
    GRAIN_SPAN = 1,
    VEIN_SPAN = 6,
    FOLD_SPAN = 12,
};
static const float LEAST_CONTRAST = 0.018f;
/* Curvature over FOLD_SPAN against that over GRAIN_SPAN. It is 1 for white noise. */
static const float LEAST_SMOOTHNESS = 1.4f;
static const float LEAST_COVERAGE = 1.0f / 3;
static const float MOST_FLOW = 0.3f;
static const float MOST_REDUNDANCY = 5.5f;
static const float MOST_SYMMETRY = 8.5f;

/* The mean distance from `level` of the Laplacian over `span`, where all five of its points were seen. With
 * `absolute` false, differences keep their sign. */
VG_HOT static float mean_laplacian(const vg_plane *image, const vg_plane *seen, int span, float level,
                                   bool absolute) {
    float total = 0, count = 1e-9f, mirror = absolute ? -1 : 1;
    ptrdiff_t down = span * image->stride;
    for (int y = span; y < image->height - span; y++) {
        const float *row = vg_plane_row(image, y), *mask = vg_plane_row(seen, y);
#pragma omp simd reduction(+ : total, count)
        for (int x = span; x < image->width - span; x++) {
            float whole = mask[x] * mask[x - span] * mask[x + span] * mask[x - down] * mask[x + down];
            float excess = row[x - span] + row[x + span] + row[x - down] + row[x + down] - 4 * row[x] - level;
            total += whole * MAX(excess, mirror * excess);
            count += whole;
        }
    }
    return total / count;
}

/* Less its mean, which is all that a lamp's fall-off gives. */
static float curvature(const vg_plane *image, const vg_plane *seen, int span) {
    return mean_laplacian(image, seen, span, mean_laplacian(image, seen, span, 0, false), true);
}

bool vg_has_relief(const vg_plane *image, const vg_plane *seen) {
    return curvature(image, seen, VEIN_SPAN) > LEAST_CONTRAST &&
           curvature(image, seen, FOLD_SPAN) > LEAST_SMOOTHNESS * curvature(image, seen, GRAIN_SPAN);
}

/* The share of the cells that hold a line. */
static float coverage(const vg_vein_code *code) {
    static const int8_t NOTHING[VG_CODE_CHANNELS];
    int count = 0;
    for (int y = 0; y < VG_CODE_SIDE; y++)
        for (int x = 0; x < VG_CODE_SIDE; x++)
            count += memcmp(code->cells[y][x], NOTHING, sizeof NOTHING) != 0;
    return (float)count / (VG_CODE_SIDE * VG_CODE_SIDE);
}

/* A drawn figure looks the same upside down. A palm is a stranger to itself that way. */
static float symmetry(const vg_vein_code *code) {
    vg_vein_code turned = {.redundancy = code->redundancy};
    for (int y = 0, last = VG_CODE_SIDE - 1; y <= last; y++)
        for (int x = 0; x <= last; x++)
            memcpy(turned.cells[y][x], code->cells[last - y][last - x], VG_CODE_CHANNELS);
    vg_aligner aligner;
    vg_aligner_prepare(&aligner, code);
    return vg_aligned_evidence(&aligner, &turned);
}

bool vg_is_irregular(const vg_vein_code *code, float flow) {
    return flow < MOST_FLOW && code->redundancy < MOST_REDUNDANCY && coverage(code) > LEAST_COVERAGE &&
           symmetry(code) < MOST_SYMMETRY;
}
