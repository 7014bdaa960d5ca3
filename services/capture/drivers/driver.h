/* What a kind of camera implements. A new driver is a file here and an entry in camera.c's list. */
#pragma once

#include "services/capture/camera.h"

typedef struct {
    const char *name;
    const char *const *keys; /* the settings that it takes, ending in NULL; any other is refused for it */
    size_t state_size;       /* each function receives this many bytes, at first all zero */
    vg_status (*open)(void *state, GHashTable *settings);
    /* The frame arrives with the time of the call and an unknown light, for a driver that knows no better. */
    vg_status (*grab)(void *state, vg_frame *frame);
    void (*close)(void *state); /* also called after `open` has failed */
} vg_camera_driver;

extern const vg_camera_driver vg_replay_driver, vg_simulator_driver;
