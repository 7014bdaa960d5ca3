/* All six services in this process, on a site in the scratch folder and on sockets that no network reaches.
 */
#pragma once

#include "common/rpc/client.h"
#include "tests/fuzz/samples.h"

extern const vg_service *const vg_fuzz_services[VG_SERVICE_COUNT];

typedef struct {
    vg_config *config;
    vg_server *servers[VG_SERVICE_COUNT];
    vg_channel *channels[VG_SERVICE_COUNT]; /* as the administrator, or to a worker as the coordinator */
    vg_channel *door;
    int64_t epoch, subject;
} vg_fuzz_site;

/* The site has the sample's palm enrolled as "ann", the door "lobby" and the simulated device "reader". */
void vg_fuzz_site_start(vg_fuzz_site *site);

/* Puts the palm and the door back as they were. */
vg_status vg_fuzz_site_furnish(vg_fuzz_site *site);

/* Stops the services, and leaves the folder and the configuration. */
void vg_fuzz_site_stop(vg_fuzz_site *site);
