/* Calling the workers. None of these may be used while the request has a transaction open. */
#pragma once

#include "services/coordinator/calls/request.h"

/* How long a worker has for an ordinary request, before it counts as stopped. */
enum {
    VG_WORKER_TIMEOUT_MS = 2000
};

typedef struct {
    vg_exchange exchange;
    PbModelPin *pin; /* within the request; may be NULL */
} vg_errand;

vg_errand vg_errand_for(const vg_request *request, vg_service_id worker, const void *message,
                        PbModelPin *pin);

/* Runs the errands side by side, and fails as the first of them that does. A worker that lacks its pinned
 * model is asked again, with the file. */
VG_MUST_USE vg_status vg_run_errands(vg_request *request, vg_errand *errands, size_t count);

/* The same for one. `response` points to a message pointer, or is NULL. */
VG_MUST_USE vg_status vg_run_errand(vg_request *request, vg_errand errand, void *response);

PbModelPin *vg_pin_model(vg_arena *arena, const char *id);

/* The gallery as the work last saw it. */
PbRevision *vg_revision_of(vg_work *work);

/* Has a matcher catch up with the work's last transaction. `key_id` is a template key it must have, or 0. */
VG_MUST_USE vg_status vg_sync_matcher(vg_request *request, const char *model, int64_t key_id);

/* Called after the commit of an erasure, so that its traces go now rather than within a second or so. */
void vg_remove_traces(vg_request *request);
