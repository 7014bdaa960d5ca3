#include "services/capture/drivers/driver.h"
#include "services/capture/settings.h"

#include <math.h>
#include <string.h>

enum {
    SILENCE_MS = 2000 /* a camera that gives no good frame for this long is taken to have gone */
};

static const vg_camera_driver *const drivers[] = {&vg_v4l2_driver, &vg_aravis_driver, &vg_replay_driver,
                                                  &vg_simulator_driver};

struct vg_camera {
    const vg_camera_driver *driver;
    void *state;
    bool connected;
    vg_camera_info info;
    double exposure_us, gain; /* to set on connecting; NAN leaves the camera's own */
};

void vg_frame_clear(vg_frame *frame) {
    vg_image_clear(&frame->image);
}

static vg_status find_driver(const char *name, const vg_camera_driver **driver) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        *driver = drivers[i];
        if (!g_strcmp0(name, drivers[i]->name))
            return vg_ok();
        g_string_append_printf(names, "%s%s", i ? ", " : "", drivers[i]->name);
    }
    return vg_fail(VG_INVALID_ARGUMENT, "there is no camera driver \"%s\": choose one of %s",
                   name ? name : "", names->str);
}

static vg_status check_keys(const vg_camera_driver *driver, GHashTable *settings) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, settings);
    for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
        if (g_strv_contains(driver->keys, key) || (driver->set_exposure && !strcmp(key, "exposure_us")) ||
            (driver->set_gain && !strcmp(key, "gain")))
            continue;
        g_autofree char *keys = g_strjoinv(", ", (char **)driver->keys);
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the %s driver has no setting \"%s\": it takes %s, and those in docs/devices.md",
                       driver->name, (char *)key, keys);
    }
    return vg_ok();
}

vg_status vg_camera_open(const char *driver, GHashTable *settings, vg_camera **camera) {
    g_autoptr(GHashTable) given =
        settings ? g_hash_table_ref(settings) : g_hash_table_new(g_str_hash, g_str_equal);
    const vg_camera_driver *found = NULL;
    VG_TRY(find_driver(driver, &found));
    VG_TRY(check_keys(found, given));
    g_autoptr(vg_camera) opened = g_new(vg_camera, 1);
    *opened = (vg_camera){found, g_malloc0(found->state_size), .exposure_us = NAN, .gain = NAN};
    VG_TRY(found->open(opened->state, given, &opened->info));
    VG_TRY(vg_setting_real(given, "exposure_us", 1, 1e6, &opened->exposure_us));
    VG_TRY(vg_setting_real(given, "gain", 0, 65535, &opened->gain));
    *camera = g_steal_pointer(&opened);
    return vg_ok();
}

static void disconnect(vg_camera *camera) {
    if (camera->driver->disconnect)
        camera->driver->disconnect(camera->state);
    camera->connected = false;
}

void vg_camera_free(vg_camera *camera) {
    if (!camera)
        return;
    if (camera->connected)
        disconnect(camera);
    if (camera->driver->close)
        camera->driver->close(camera->state);
    g_free(camera->state);
    g_free(camera);
}

vg_status vg_camera_expose(vg_camera *camera, double exposure_us) {
    vg_camera_info *info = &camera->info;
    if (!camera->connected || info->most_exposure_us <= 0)
        return vg_fail(VG_FAILED_PRECONDITION, "this camera's exposure cannot be set: leave out exposure_us");
    exposure_us = CLAMP(exposure_us, info->least_exposure_us, info->most_exposure_us);
    VG_TRY(camera->driver->set_exposure(camera->state, &exposure_us));
    info->exposure_us = exposure_us;
    return vg_ok();
}

static vg_status start(vg_camera *camera) {
    if (camera->driver->connect)
        VG_TRY(camera->driver->connect(camera->state, &camera->info));
    if (!isnan(camera->exposure_us))
        VG_TRY(vg_camera_expose(camera, camera->exposure_us));
    if (isnan(camera->gain))
        return vg_ok();
    camera->info.gain = camera->gain;
    return camera->driver->set_gain(camera->state, &camera->info.gain);
}

vg_status vg_camera_connect(vg_camera *camera) {
    if (camera->connected)
        return vg_ok();
    camera->connected = true;
    vg_status status = start(camera);
    if (status.code != VG_OK)
        disconnect(camera);
    return status;
}

const vg_camera_info *vg_camera_describe(const vg_camera *camera) {
    return &camera->info;
}

static vg_status await_frame(vg_camera *camera, int64_t not_before_us, vg_frame *frame) {
    int64_t deadline = MAX(g_get_monotonic_time(), not_before_us) + SILENCE_MS * G_TIME_SPAN_MILLISECOND;
    for (int64_t now; (now = g_get_monotonic_time()) < deadline;) {
        *frame = (vg_frame){.time_us = now, .light = -1};
        VG_TRY(camera->driver->grab(camera->state, not_before_us, frame));
        if (frame->image.pixels)
            return vg_ok();
    }
    return vg_fail(VG_UNAVAILABLE, "the camera sent no whole, fresh frame for %d ms: check its cable",
                   SILENCE_MS);
}

vg_status vg_camera_grab(vg_camera *camera, int64_t not_before_us, vg_frame *frame) {
    *frame = (vg_frame){0};
    /* A camera that was unplugged while idle may be back already, so an old connection gets a second try. */
    for (bool old = camera->connected;; old = false) {
        VG_TRY(vg_camera_connect(camera));
        vg_status status = await_frame(camera, not_before_us, frame);
        if (status.code == VG_UNAVAILABLE)
            disconnect(camera);
        if (status.code != VG_UNAVAILABLE || !old)
            return status;
    }
}

void vg_camera_dim(vg_camera *camera, float level) {
    camera->driver->dim(camera->state, level);
}

void vg_camera_cue(vg_camera *camera, vg_cue cue) {
    if (camera->driver->cue)
        camera->driver->cue(camera->state, cue);
}

vg_status vg_cameras_find(const char *driver, GArray *found) {
    const vg_camera_driver *named = NULL;
    VG_TRY(find_driver(driver, &named));
    return named->list ? named->list(found) : vg_ok();
}
