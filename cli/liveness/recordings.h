/* Reading a folder of liveness recordings, ours or LivDet's: which files there are, and what each one is.
 *
 *   DIR/live/[PERSON/...]IMAGE          also Alive or Real, in any letter case
 *   DIR/spoof/[KIND/[PERSON/...]]IMAGE  also Fake
 *   DIR/IMAGE                           live, with a pattern that picks the palm out of each name
 */
#pragma once

#include "common/base/status.h"

#include <stdint.h>

/* `veingate spoof` leaves a file of this name in each kind's folder, so its output is never taken for real.
 */
#define VG_SIMULATED_MARK ".simulated"

typedef struct {
    char *path;
    const char *kind; /* of attack, in lower case and interned; NULL for a live capture */
    bool simulated;
    uint32_t group; /* the person, finger or fake, numbered in the order of their names */
} vg_recording;

/* Declare it as `g_auto(vg_recordings) recordings = {0};`. */
typedef struct {
    GArray *files; /* of vg_recording: the live ones, then the attacks */
    size_t live, groups;
    bool has_attacks; /* of any kind, asked for or not */
} vg_recordings;

/* `pattern` (may be NULL) is as for a palm set. `kinds` (may be NULL) lists, with commas, the only attack
 * folders to read. There is at least one live image. */
VG_MUST_USE vg_status vg_recordings_list(const char *folder, const char *pattern, const char *kinds,
                                         vg_recordings *recordings);
void vg_recordings_clear(vg_recordings *recordings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_recordings, vg_recordings_clear)

static inline const vg_recording *vg_recording_at(const vg_recordings *recordings, size_t index) {
    return &g_array_index(recordings->files, vg_recording, index);
}

/* The images in a folder and all below it, in order, as paths from there. The caller unrefs *paths. */
VG_MUST_USE vg_status vg_images_below(const char *folder, GPtrArray **paths);
