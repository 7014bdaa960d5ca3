/* How alike two captures are, before calibration. */
#pragma once

#include "common/template/alignment.h"
#include "common/template/template.h"

/* A probe's features, prepared once for any number of comparisons. */
typedef struct {
    vg_features features;
    vg_aligner aligner;
} vg_comparer;

void vg_comparer_prepare(vg_comparer *comparer, const vg_features *probe);

/* Higher is more alike. Both must come from one projection. */
float vg_similarity(const vg_comparer *probe, const vg_features *enrolled);

/* The same from the two projected vectors alone: their cosine, or under the paper preset -log of their
 * Euclidean distance. */
float vg_vector_similarity(const vg_features *a, const vg_features *b);
