/* The hardware of a reader, as its holder uses it. */
#pragma once

#include "common/hand/hand.h"
#include "services/capture/reader.h"

typedef struct {
    vg_camera *camera;
    vg_lights *lights;
    int settle_ms;
    bool alternating, auto_exposure;

    float level;              /* of the lights */
    int64_t fresh_from;       /* no frame that began earlier may be used */
    double usual_exposure_us; /* what the camera started with */
    vg_image empty;           /* a thumbnail of the last frame that was searched and had no open hand */
    int64_t empty_at;
    vg_advice empty_advice;
} vg_rig;

/* One sight of the scene. Declare it as `g_auto(vg_look) look = {0};`. */
typedef struct {
    vg_frame frame;
    vg_frame other; /* where frames are taken in pairs, the darker one */
    vg_advice advice;
    vg_hand hand; /* valid without advice */
} vg_look;

void vg_look_clear(vg_look *look);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_look, vg_look_clear)

VG_MUST_USE vg_status vg_rig_light(vg_rig *rig, float level);

/* Takes a frame that was exposed wholly under the lights at this level. */
VG_MUST_USE vg_status vg_rig_shoot(vg_rig *rig, float level, vg_look *look);

/* The same at full light, and finds the hand. */
VG_MUST_USE vg_status vg_rig_look(vg_rig *rig, vg_look *look);

/* Changes the exposure if the look shows it to be wrong. */
VG_MUST_USE vg_status vg_rig_meter(vg_rig *rig, const vg_look *look, bool *changed);

/* Leaves the lights off for a moment, and drops the frames of that time. */
VG_MUST_USE vg_status vg_rig_rest(vg_rig *rig);

/* Mean grey levels. */
float vg_scene_level(const vg_image *frame);
float vg_palm_level(const vg_image *frame, const vg_hand *hand);
