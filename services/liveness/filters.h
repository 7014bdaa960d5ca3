/* Learning a branch's filters: the principal components of its patches, stage by stage. No labels are used.
 */
#pragma once

#include "services/liveness/network.h"

/* Learns from a few dozen of the specimens, evenly spread. The caller frees *parameters. */
VG_MUST_USE vg_status vg_branch_learn(const vg_branch *branch, const vg_specimen *specimens, size_t count,
                                      uint64_t seed, float **parameters);
