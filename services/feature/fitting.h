/* Fitting a projection to labelled ROIs: the steps around SDSPCA-NPE. */
#pragma once

#include "common/image/roi.h"
#include "common/template/projection.h"
#include "services/feature/sdspca.h"

/* An ROI that someone else owns, and whose palm it is. Palms are numbered from 0, and lists go palm by palm.
 */
typedef struct {
    const vg_roi *roi;
    uint32_t palm;
} vg_example;

/* The examples as a centred matrix, ready to be solved under any number of settings. */
typedef struct vg_fitting vg_fitting;

/* Under the default preset, too few examples are made up to `rows_wanted` with mirrored and turned copies,
 * which count as other palms. */
VG_MUST_USE vg_status vg_fitting_new(vg_match_preset preset, const vg_example *examples, size_t count,
                                     size_t rows_wanted, vg_fitting **fitting);
void vg_fitting_free(vg_fitting *fitting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_fitting, vg_fitting_free)

/* Owns the weights of its projection; the mean is the fitting's. */
typedef struct {
    vg_projection projection; /* not yet calibrated */
    float *weights;
    int dimensions; /* fewer than asked for if there were too few rows */
    vg_sdspca_outcome outcome;
} vg_fit;

VG_MUST_USE vg_status vg_fitting_solve(const vg_fitting *fitting, const vg_sdspca_settings *settings,
                                       const vg_progress *progress, vg_fit *fit);
void vg_fit_clear(vg_fit *fit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_fit, vg_fit_clear)
