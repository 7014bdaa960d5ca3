/* What the coordinator's threads share. */
#pragma once

#include "common/base/ticker.h"
#include "common/rpc/client.h"
#include "services/coordinator/state/work.h"

typedef struct {
    vg_site *site;
    vg_channel *workers[VG_SERVICE_COUNT]; /* but for capture, which has one for each device */
    GHashTable *cameras;                   /* device name to vg_channel */
    pthread_mutex_t enrolling;             /* held from an enrolment's duplicate check to its commit */
    vg_ticker *housekeeper, *upgrader, *surveyor;
    int64_t upgrade_cursor;                                  /* the last palm that the upgrader dealt with */
    vg_code housekeeping_fault, upgrade_fault, survey_fault; /* so that a lasting fault is logged once */
} vg_coordinator;

/* The `open` and `close` of the service. */
VG_MUST_USE vg_status vg_coordinator_open(const vg_config *config, void **state);
void vg_coordinator_close(void *state);
