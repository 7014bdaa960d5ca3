/* From a similarity to the chance that a stranger reaches it.
 *
 * A similarity is the best of many alignments, so strangers' similarities have the tail of a maximum:
 * Gumbel's, P(s > x) = 1 - exp(-exp(-(x - location) / scale)). */
#pragma once

#include <stddef.h>

typedef struct {
    float location, scale;
} vg_calibration;

enum {
    VG_CALIBRATION_FEWEST_PAIRS = 60
};

/* For the default preset, chosen on real palms (docs/matching.md). No trained model is more lenient. */
vg_calibration vg_calibration_built_in(void);

/* Fits the upper tail of at least VG_CALIBRATION_FEWEST_PAIRS similarities between strangers, and sorts them.
 */
vg_calibration vg_calibration_fit(float *similarities, size_t count);

/* One that is at least as strict as both, for every false match rate of 1 in 100 or less. */
vg_calibration vg_calibration_stricter(vg_calibration a, vg_calibration b);

/* -log10 of the chance that a stranger reaches `best` against at least one of `tries` templates. */
double vg_calibrated_score(vg_calibration calibration, double best, size_t tries);
