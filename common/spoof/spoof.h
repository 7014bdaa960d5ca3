/* Simulated presentation attacks: what a camera would see if a frame were printed or replayed and held up.
 * They model the texture of each medium, not the infrared behaviour of any real ink, paper or display. */
#pragma once

#include "common/image/image.h"

typedef enum {
    VG_SPOOF_LASER,
    VG_SPOOF_INKJET,
    VG_SPOOF_PHOTOCOPY,
    VG_SPOOF_SCREEN,
    VG_SPOOF_KINDS
} vg_spoof_kind;

const char *vg_spoof_name(vg_spoof_kind kind); /* "laser", "inkjet", "photocopy", "screen" */

/* The kind of that name. A failure lists the names. */
VG_MUST_USE vg_status vg_spoof_named(const char *name, vg_spoof_kind *kind);

/* Each function returns an image of the frame's size, which the caller clears. The seed fixes every choice.
 */

/* The frame on that medium, recaptured. The hand is still found in it, and still matches. */
vg_image vg_spoof_simulate(vg_view frame, vg_spoof_kind kind, uint64_t seed);

/* The same with just one of the medium's marks, and that faint. Training on these draws the boundary close to
 * live skin, and keeps it from relying on the marks that happen to come together here. */
vg_image vg_spoof_simulate_faint(vg_view frame, vg_spoof_kind kind, uint64_t seed);

/* The exposure, resampling and noise of vg_spoof_simulate with no medium: the live counterpart of an attack.
 */
vg_image vg_spoof_recapture(vg_view frame, uint64_t seed);

/* The frame after a camera's file handling: a JPEG of some quality, or now and then no loss at all. */
vg_image vg_spoof_compress(vg_view frame, uint64_t seed);
