/* The RBF support vector machine, trained by libsvm on a precomputed kernel, with grouped cross-validation.
 */
#pragma once

#include "services/liveness/table.h"

/* Declare it as `g_auto(vg_svm_fit) fit = {0};`. */
typedef struct {
    size_t images;       /* those with a row in the distances: the first of the corpus */
    double *held_out;    /* for each, its patches' mean decision by a machine that never saw its fold; live is
                            high */
    float *coefficients; /* of the final machine: one for each column, 0 unless it is a support vector */
    double bias;
} vg_svm_fit;

/* The kernel is exp(-distance). Machines are trained on the rows that are also columns, and judge all rows.
 * The final machine, which sees every fold, is trained only if asked for. */
VG_MUST_USE vg_status vg_svm_validate(const vg_corpus *corpus, const vg_distances *distances, double cost,
                                      bool final, vg_svm_fit *fit);
void vg_svm_fit_clear(vg_svm_fit *fit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_svm_fit, vg_svm_fit_clear)
