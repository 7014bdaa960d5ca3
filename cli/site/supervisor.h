/* Running a site's six services as child processes. */
#pragma once

#include "common/config/config.h"

/* Declare it as `g_auto(vg_supervisor) services = {0};`: they are stopped with it, or if this process dies.
 */
typedef struct {
    const char *config_path;
    GPid children[VG_SERVICE_COUNT];
} vg_supervisor;

/* Returns once all are serving. */
VG_MUST_USE vg_status vg_supervisor_start(vg_supervisor *services, const char *config_path);

/* Restarts any that ends, until SIGTERM, SIGINT or SIGHUP. */
void vg_supervisor_watch(vg_supervisor *services);

/* Drains the coordinator first, so that its last calls still find their workers. */
void vg_supervisor_stop(vg_supervisor *services);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_supervisor, vg_supervisor_stop)
