/* Recordings: labelled captures in a folder that training, evaluation and the replay camera read.
 * docs/recordings.md gives the layout. */
#pragma once

#include "services/capture/reader.h"

typedef struct {
    const char *palm;   /* whose it is, or whose it imitates */
    const char *attack; /* its kind; NULL for a live hand */
    const char *device, *sensor;
} vg_capture_label;

/* Refuses a palm or a kind of attack that could not be a folder's name. */
VG_MUST_USE vg_status vg_label_check(const vg_capture_label *label);

/* Makes a new or empty folder a recording, or checks that it is one. */
VG_MUST_USE vg_status vg_recording_begin(const char *folder);

/* Adds a capture under the palm's next free number. The caller frees *path, that of its finished frame. */
VG_MUST_USE vg_status vg_recording_add(const char *folder, const vg_capture_label *label,
                                       const vg_capture *capture, const vg_lights *lights, char **path);

bool vg_is_recording(const char *folder);

/* The paths of the finished frames: live ones, then attacks, by name. The caller unrefs *paths. */
VG_MUST_USE vg_status vg_recording_list(const char *folder, GPtrArray **paths);

typedef struct {
    char *path;
    int64_t offset_us; /* after the first */
    float light;
} vg_recorded_frame;

/* The camera's own frames, at least one, for a path from that list. The caller unrefs the array. */
VG_MUST_USE vg_status vg_recording_frames(const char *folder, const char *capture, GArray **frames);
