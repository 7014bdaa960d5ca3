/* Showing every recording of a folder to a detector. */
#pragma once

#include "cli/liveness/captures.h"
#include "common/base/parallel.h"
#include "services/liveness/detector.h"

typedef struct {
    const vg_recording *recording;
    const char *kind;      /* NULL for a live presentation */
    bool made;             /* simulated here from a live recording... */
    vg_spoof_kind made_as; /* ...as this */
    bool judged;           /* false if there was no palm or too little foreground: a door would ask again */
    vg_liveness result;
} vg_trial;

/* Set the first fields, and declare it as g_auto(vg_trials). */
typedef struct {
    const vg_detector *detector;
    bool any_size;
    uint64_t seed;
    const char *pattern;
    vg_recordings recordings;
    vg_trial *all; /* the live ones first */
    size_t count;
} vg_trials;

/* `kinds` (may be NULL) lists the only attacks to try. Palms without any get a simulated attack of each kind.
 */
VG_MUST_USE vg_status vg_trials_run(vg_trials *trials, const char *folder, const char *kinds,
                                    const vg_progress *progress);
void vg_trials_clear(vg_trials *trials);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_trials, vg_trials_clear)

/* The frame that a trial shows. The caller clears it. */
VG_MUST_USE vg_status vg_trial_frame(const vg_trials *trials, const vg_trial *trial, vg_image *frame);
