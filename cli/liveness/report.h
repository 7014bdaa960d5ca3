/* An evaluation as a page. */
#pragma once

#include "cli/liveness/figures.h"

/* The report shows the images nearest to being misjudged, so it is as private as they are. */
VG_MUST_USE vg_status vg_liveness_report(const char *path, const vg_trials *trials,
                                         const vg_liveness_figures *figures, const vg_model *model);
