/* A source of frames, for one caller at a time. docs/devices.md lists the drivers and their settings. */
#pragma once

#include "common/image/image.h"

/* Owns its image. Declare it as `g_auto(vg_frame) frame = {0};`. */
typedef struct {
    vg_image image;
    int64_t time_us; /* the earliest that its exposure can have begun, on g_get_monotonic_time's clock */
    float light;     /* the lamps' level, 0..1, or -1 if it is unknown */
} vg_frame;

void vg_frame_clear(vg_frame *frame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_frame, vg_frame_clear)

/* What the camera itself reports. Zero stands for whatever it does not. */
typedef struct {
    char model[64], format[24];
    int width, height;
    double fps, gain;
    double exposure_us, least_exposure_us, most_exposure_us; /* all 0 if the exposure cannot be set */
    bool stills;    /* it shows finished pictures, so there is nothing to wait for or adjust */
    bool lamp;      /* it has a lamp of its own, for vg_camera_dim */
    bool simulated; /* its hands are drawn */
} vg_camera_info;

/* What the person is being asked to do. Only the cameras that act the person's part take notice. */
typedef enum {
    VG_CUE_PRESENT,
    VG_CUE_ADJUST, /* to follow some advice */
    VG_CUE_WITHDRAW,
} vg_cue;

typedef struct vg_camera vg_camera;

/* Checks the settings and touches no hardware. They map text to text, may be NULL, and are not kept. An
 * unknown key or a bad value is a failure that names it. The caller frees *camera. */
VG_MUST_USE vg_status vg_camera_open(const char *driver, GHashTable *settings, vg_camera **camera);
void vg_camera_free(vg_camera *camera);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_camera, vg_camera_free)

/* Starts the hardware, unless it is running. Grabbing does so too. */
VG_MUST_USE vg_status vg_camera_connect(vg_camera *camera);
const vg_camera_info *vg_camera_describe(const vg_camera *camera);

/* The next frame whose exposure began at or after that time. The caller clears it. A camera that has been
 * unplugged fails with VG_UNAVAILABLE, and works again once it is back. */
VG_MUST_USE vg_status vg_camera_grab(vg_camera *camera, int64_t not_before_us, vg_frame *frame);

/* Sets the nearest exposure that the connected camera has. */
VG_MUST_USE vg_status vg_camera_expose(vg_camera *camera, double exposure_us);

void vg_camera_dim(vg_camera *camera, float level); /* may be called from any thread */
void vg_camera_cue(vg_camera *camera, vg_cue cue);

/* A camera that is attached to this machine or its network. */
typedef struct {
    char address[256]; /* what the driver's `camera` setting takes */
    char model[64], formats[128];
} vg_attached_camera;

/* Appends those that the driver can see to an array of vg_attached_camera. */
VG_MUST_USE vg_status vg_cameras_find(const char *driver, GArray *found);
