/* Splitting batch work (training, evaluation) over the processors, and reporting how far it is. */
#pragma once

#include "common/base/status.h"

/* Where long work reports. A NULL vg_progress pointer reports nowhere. */
typedef struct {
    void (*report)(void *context, const char *stage, size_t done, size_t total);
    void *context;
} vg_progress;

static inline void vg_progress_report(const vg_progress *progress, const char *stage, size_t done,
                                      size_t total) {
    if (progress)
        progress->report(progress->context, stage, done, total);
}

/* Calls step(context, i) for every i below count, on all processors. It stops early on a failure, and
 * returns that of the lowest index. Progress reports never overlap. */
VG_MUST_USE vg_status vg_parallel_for(size_t count, vg_status (*step)(void *context, size_t index),
                                      void *context, const vg_progress *progress, const char *stage);

/* How many processors this process may run on. */
size_t vg_processor_count(void);
