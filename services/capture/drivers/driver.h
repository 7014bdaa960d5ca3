/* What a kind of camera implements. A new driver is a file here and an entry in camera.c's list. */
#pragma once

#include "services/capture/camera.h"

enum {
    VG_DRIVER_WAIT_MS = 200 /* the longest that `grab` waits for hardware */
};

/* All but `open` and `grab` may be NULL. */
typedef struct {
    const char *name;
    const char *const *keys; /* the settings that it takes, ending in NULL; any other is refused for it */
    size_t state_size;       /* each function receives this many bytes, at first all zero */
    vg_status (*open)(void *state, GHashTable *settings, vg_camera_info *info);
    void (*close)(void *state); /* also called after `open` has failed */

    vg_status (*connect)(void *state, vg_camera_info *info);
    void (*disconnect)(void *state); /* also called after `connect` has failed */

    /* The frame arrives with the time of the call and an unknown light, for a driver that knows no better. It
     * is left without pixels if none came, or if what came was damaged or began too early. */
    vg_status (*grab)(void *state, int64_t not_before_us, vg_frame *frame);

    /* Each writes back what the camera made of the value. Having them adds the settings `exposure_us` and
     * `gain`. */
    vg_status (*set_exposure)(void *state, double *exposure_us);
    vg_status (*set_gain)(void *state, double *gain);

    void (*dim)(void *state, float level);
    void (*cue)(void *state, vg_cue cue);
    vg_status (*list)(GArray *found);
} vg_camera_driver;

extern const vg_camera_driver vg_aravis_driver, vg_replay_driver, vg_simulator_driver, vg_v4l2_driver;

static inline void vg_sleep_until(int64_t time_us) {
    int64_t left = time_us - g_get_monotonic_time();
    if (left > 0)
        g_usleep((gulong)left);
}
