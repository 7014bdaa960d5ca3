/* Filling a site's store with many simulated subjects, faster than enrolling them, for the benchmark. */
#pragma once

#include "common/base/parallel.h"
#include "common/config/config.h"

enum {
    VG_CROWD_GROUPS = 10
};

/* Subject N is "filler-N", with the badge N and the group "group-(N mod 10)". Each has three samples of one
 * of a few synthetic palms, and their crops only under `crops`. *other_model is a projection trained on those
 * palms, which the caller unrefs. */
VG_MUST_USE vg_status vg_crowd_fill(const vg_config *config, size_t count, bool crops,
                                    const vg_progress *progress, GBytes **other_model);
