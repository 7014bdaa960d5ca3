/* What `veingate doctor` looks at. Each finding is printed as it is made, and says what to do. */
#pragma once

#include "cli/site/client.h"

typedef enum {
    VG_FINE,
    VG_DOUBTFUL,
    VG_BROKEN,
} vg_finding;

typedef struct {
    const vg_cli *cli;
    vg_arena *arena;
    const vg_config *config;
    int counts[VG_BROKEN + 1];
    GHashTable *sensors; /* the names of the profiles, once the store has been read */
} vg_checkup;

void vg_checkup_note(vg_checkup *checkup, const char *subject, vg_finding finding, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Connects to one of the site's services as the coordinator would, and asks whether it is serving. */
VG_MUST_USE vg_status vg_checkup_reach(const vg_checkup *checkup, const char *service, const char *address,
                                       vg_channel **channel);

/* Each passes over what this folder's configuration leaves to another machine. */
void vg_check_certificates(vg_checkup *checkup);
void vg_check_store(vg_checkup *checkup); /* with its keys and models */
void vg_check_redis(vg_checkup *checkup);
void vg_check_services(vg_checkup *checkup);
void vg_check_devices(vg_checkup *checkup);
