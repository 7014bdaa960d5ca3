/* A source of frames. docs/devices.md lists the drivers and their settings. */
#pragma once

#include "common/image/image.h"

/* Owns its image. Declare it as `g_auto(vg_frame) frame = {0};`. */
typedef struct {
    vg_image image;
    int64_t time_us; /* when it was taken, on g_get_monotonic_time's clock */
    float light;     /* the lamps' level, 0..1, or -1 if it is unknown */
} vg_frame;

void vg_frame_clear(vg_frame *frame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_frame, vg_frame_clear)

typedef struct vg_camera vg_camera;

/* `settings` maps text to text, may be NULL, and is not kept. An unknown key or a bad value is a failure that
 * names it. The caller frees *camera. */
VG_MUST_USE vg_status vg_camera_open(const char *driver, GHashTable *settings, vg_camera **camera);

/* The next frame, which the caller clears. One caller at a time. The camera outlives a failure. */
VG_MUST_USE vg_status vg_camera_grab(vg_camera *camera, vg_frame *frame);

void vg_camera_free(vg_camera *camera);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_camera, vg_camera_free)
