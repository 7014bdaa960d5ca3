/* SDSPCA-NPE: supervised discriminative sparse PCA that preserves neighbourhoods.
 *
 * For centred samples X (n x d) and one-hot labels Y, Q (n x k) is the k lowest eigenvectors of
 *
 *     Z = -X X' - alpha Y Y' + beta D + delta X X' M X X',      M = (I - N)' (I - N),
 *
 * where N weighs each sample's nearest neighbours by a heat kernel, and D_ii = 1 / (2 |row i of Q|) stands
 * for the L2,1 norm of Q. D depends on Q, so the two are updated in turn. A sample x projects to x' X' Q. */
#pragma once

#include "common/base/parallel.h"

#include <stdint.h>

typedef enum {
    VG_SUBSPACE_SDSPCA_NPE,
    VG_SUBSPACE_SDSPCA, /* delta = 0 */
    VG_SUBSPACE_PCA,    /* alpha = beta = delta = 0 */
    VG_SUBSPACE_NPE,    /* the neighbourhood term alone, among the 2k leading principal components */
} vg_subspace_method;

typedef struct {
    vg_subspace_method method;
    /* Each term is first scaled to the trace of X X', so that 1 means "as much as the data". */
    double alpha, beta, delta;
    int dimensions; /* k */
    int neighbours;
    int most_rounds;
} vg_sdspca_settings;

typedef struct {
    const float *values; /* `count` centred rows of `width` */
    const uint32_t *labels;
    int count, width;
} vg_samples;

typedef struct {
    int rounds;
    bool converged;
} vg_sdspca_outcome;

const char *vg_subspace_method_name(vg_subspace_method method);
VG_MUST_USE vg_status vg_subspace_method_parse(const char *name, vg_subspace_method *method);

/* The same settings, with 0 for each weight that the method leaves out. */
vg_sdspca_settings vg_sdspca_effective(vg_sdspca_settings settings);

/* Writes X' Q: `width` rows of `dimensions`. There must be more samples than dimensions and than neighbours.
 * It takes three count x count matrices of memory, and time in the cube of count. */
VG_MUST_USE vg_status vg_sdspca_solve(vg_samples samples, const vg_sdspca_settings *settings,
                                      const vg_progress *progress, float *projection,
                                      vg_sdspca_outcome *outcome);
