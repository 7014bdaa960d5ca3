/* An evaluation's figures as JSON, as text and as a report. */
#pragma once

#include "cli/liveness/figures.h"

/* The caller releases each result. */
json_t *vg_liveness_json(const vg_liveness_figures *figures, const vg_model *model);
char *vg_liveness_text(const vg_liveness_figures *figures);

/* The report shows the images nearest to being misjudged, so it is as private as they are. */
VG_MUST_USE vg_status vg_liveness_report(const char *path, const vg_trials *trials,
                                         const vg_liveness_figures *figures, const vg_model *model);
