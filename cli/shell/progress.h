/* Showing on stderr that long work goes on. */
#pragma once

#include "common/base/parallel.h"

#include <stdint.h>

/* A bar on a terminal; elsewhere a line as each stage starts and every few seconds. */
const vg_progress *vg_cli_progress(void);

/* For work whose end cannot be foreseen. Once it has taken two seconds, the time so far is shown. */
typedef struct vg_waiting vg_waiting;
vg_waiting *vg_waiting_start(const char *stage);
void vg_waiting_show_bytes(vg_waiting *waiting, uint64_t bytes);
void vg_waiting_end(vg_waiting *waiting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_waiting, vg_waiting_end)

/* The status of a call that is made while waiting. */
#define VG_WAITING(stage, call)                                                                              \
    __extension__({                                                                                          \
        g_autoptr(vg_waiting) waiting = vg_waiting_start(stage);                                             \
        (call);                                                                                              \
    })
