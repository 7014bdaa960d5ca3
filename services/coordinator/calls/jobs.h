/* The coordinator's background work. Its progress is in the store, so a crash loses none of it, and several
 * coordinators may do it at once. */
#pragma once

#include "services/coordinator/calls/request.h"

/* Does a little, and sets *more if it should be called again at once. */
typedef vg_status vg_job(vg_request *request, bool *more);

/* Erases subjects whose date has come, prunes the log, and drops what has expired. */
vg_job vg_housekeeping_step;

/* Moves a model change along. */
vg_job vg_upgrade_step;

/* Records the metrics of doors and certificates. */
vg_job vg_survey_step;
