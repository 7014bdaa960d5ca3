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

/* The same for a calibration that is already trusted: it keeps its slope, and moves up if these strangers
 * score higher than it allows. A few dozen palms can show that a site needs more caution, but never less.
 * As many as `alike` of the similarities come from one pair of palms, and rise or fall together. */
vg_calibration vg_calibration_tighten(vg_calibration trusted, float *similarities, size_t count,
                                      size_t alike);

/* -log10 of the chance that a stranger reaches `best` against at least one of `tries` templates. */
double vg_calibrated_score(vg_calibration calibration, double best, size_t tries);
