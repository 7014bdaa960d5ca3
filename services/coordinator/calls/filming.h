/* Steps 1 and 2 for a device: captures under a fresh lighting challenge, with advice for the person. */
#pragma once

#include "services/coordinator/calls/sighting.h"

/* A streaming call that tells the person what to do while it waits. */
struct vg_guide {
    const char *holder; /* with `turn`, as in CaptureRequest */
    int64_t turn;
    int patience_ms;     /* for each sample; with none, advice comes back after one look */
    bool keep;           /* the device is wanted again after this sighting */
    bool hand_is_spent;  /* the last hand must leave before the next is taken */
    bool device_failing; /* its fault has been recorded, and is not recorded again until it has worked */

    void *response;       /* the stream's message, with its guidance chosen */
    PbGuidance *guidance; /* within it; holds what was said last */
    bool has_spoken;
};

/* Fills in the sighting's palms and challenge, or its retry. No transaction may be open. */
VG_MUST_USE vg_status vg_sighting_film(vg_request *request, vg_sighting *sighting);
