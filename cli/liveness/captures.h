/* From recorded frames to what the detector judges. */
#pragma once

#include "cli/liveness/recordings.h"
#include "common/spoof/spoof.h"
#include "services/liveness/design.h"

/* A palm's texture, or a copy of a fingerprint. It has no pixels if there is too little of either to judge.
 * The caller clears it.
 */
vg_image vg_capture_evidence(vg_view frame, vg_modality modality);

/* The modality of that name or, for NULL, the one that a few of the live images show. */
VG_MUST_USE vg_status vg_capture_modality(const char *name, const vg_recordings *recordings,
                                          vg_modality *modality);

typedef struct {
    vg_spoof_kind kinds[VG_SPOOF_KINDS];
    size_t count;
} vg_spoof_kinds;

/* The simulated kinds in a list with commas; all of them for NULL. */
VG_MUST_USE vg_status vg_spoof_kinds_named(const char *names, vg_spoof_kinds *kinds);

/* The failure for fingerprints without attacks, which cannot be simulated. */
vg_status vg_no_fake_fingers(const char *folder);
