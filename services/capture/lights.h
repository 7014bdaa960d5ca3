/* A device's lamps: any number of channels, which are raised and lowered together. Thread-safe. */
#pragma once

#include "services/capture/camera.h"

typedef struct vg_lights vg_lights;

typedef struct {
    const char *name, *kind;
    int wavelength_nm;
    double intensity; /* its output, 0..1, when the level is 1 */
} vg_light_info;

/* Whether a device's setting is about its lights. */
bool vg_is_light_setting(const char *key);

/* Checks the settings and touches no hardware. Without any light in them, the camera's own lamp is used if it
 * has one. The camera must outlive the lights. */
VG_MUST_USE vg_status vg_lights_open(GHashTable *settings, vg_camera *camera, vg_lights **lights);

/* Puts them out first. */
void vg_lights_free(vg_lights *lights);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_lights, vg_lights_free)

size_t vg_lights_count(const vg_lights *lights);
const vg_light_info *vg_lights_describe(const vg_lights *lights, size_t index);

/* Sets every channel to its intensity times the level, 0..1. After a failure all are off, as far as they can
 * be reached, and the next call connects to them afresh. */
VG_MUST_USE vg_status vg_lights_set(vg_lights *lights, float level);

/* Once they have been set: whether every channel has steps enough for a graded challenge. */
bool vg_lights_dimmable(vg_lights *lights);

/* True after half of the longest on-time, so that the caller can rest them in good time. */
bool vg_lights_tired(vg_lights *lights);

/* Fails if they were put out for having been on too long, until the caller sets them to 0. */
VG_MUST_USE vg_status vg_lights_check(vg_lights *lights);
