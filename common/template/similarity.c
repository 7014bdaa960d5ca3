#include "common/template/similarity.h"

#include <math.h>

/* Small enough that the built-in calibration holds whichever projection made the vectors. */
static const float VECTOR_WEIGHT = 0.5f;

void vg_comparer_prepare(vg_comparer *comparer, const vg_features *probe) {
    comparer->features = *probe;
    if (probe->preset == VG_MATCH_DEFAULT)
        vg_aligner_prepare(&comparer->aligner, &probe->code);
}

static double dot(const int8_t *a, const int8_t *b) {
    int32_t sum = 0;
    for (int i = 0; i < VG_VECTOR_BYTES; i++)
        sum += a[i] * b[i];
    return sum;
}

float vg_vector_similarity(const vg_features *a, const vg_features *b) {
    double aa = dot(a->vector, a->vector) * a->step * a->step,
           bb = dot(b->vector, b->vector) * b->step * b->step;
    double ab = dot(a->vector, b->vector) * a->step * b->step;
    if (a->preset == VG_MATCH_PAPER)
        return -0.5 * log(MAX(aa + bb - 2 * ab, 1e-12));
    return aa * bb > 0 ? ab / sqrt(aa * bb) : 0;
}

float vg_similarity(const vg_comparer *probe, const vg_features *enrolled) {
    float by_vector = vg_vector_similarity(&probe->features, enrolled);
    if (enrolled->preset == VG_MATCH_PAPER)
        return by_vector;
    return vg_aligned_evidence(&probe->aligner, &enrolled->code) + VECTOR_WEIGHT * by_vector;
}
