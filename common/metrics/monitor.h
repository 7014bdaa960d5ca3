/* Plain HTTP for Prometheus and for probes: /metrics, /healthz and /readyz. */
#pragma once

#include "common/base/status.h"

typedef struct vg_monitor vg_monitor;

/* Listens on HOST:PORT, as not ready, and starts the recording of metrics. `refresh` runs before each scrape.
 */
VG_MUST_USE vg_status vg_monitor_start(const char *service, const char *address,
                                       void (*refresh)(const void *context), const void *context,
                                       vg_monitor **monitor);

/* Both take NULL, for a service without a monitor. */
void vg_monitor_set_ready(vg_monitor *monitor, bool ready);
void vg_monitor_stop(vg_monitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_monitor, vg_monitor_stop)
