/* Judging a projection on palms that it was not fitted to. */
#pragma once

#include "services/feature/fitting.h"

/* How far the vectors of one palm stand from those of different palms, in standard deviations (d'). Unlike an
 * error rate, it still tells settings apart when a few palms give no errors. 0 if there are too few pairs. */
double vg_holdout_separation(const vg_projection *projection, const vg_example *examples, size_t count);

/* Sets projection->calibration from every pair of different palms, and *pairs to how many there were. */
VG_MUST_USE vg_status vg_holdout_calibrate(vg_projection *projection, const vg_example *examples,
                                           size_t count, const vg_progress *progress, size_t *pairs);
