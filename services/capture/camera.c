#include "services/capture/drivers/driver.h"

#include <string.h>

static const vg_camera_driver *const drivers[] = {&vg_replay_driver, &vg_simulator_driver};

struct vg_camera {
    const vg_camera_driver *driver;
    void *state;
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
        if (g_strv_contains(driver->keys, key))
            continue;
        g_autofree char *keys = g_strjoinv(", ", (char **)driver->keys);
        return vg_fail(VG_INVALID_ARGUMENT, "the %s driver has no setting \"%s\": it takes %s", driver->name,
                       (char *)key, keys);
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
    *opened = (vg_camera){found, g_malloc0(found->state_size)};
    VG_TRY(found->open(opened->state, given));
    *camera = g_steal_pointer(&opened);
    return vg_ok();
}

vg_status vg_camera_grab(vg_camera *camera, vg_frame *frame) {
    *frame = (vg_frame){.time_us = g_get_monotonic_time(), .light = -1};
    return camera->driver->grab(camera->state, frame);
}

void vg_camera_free(vg_camera *camera) {
    if (!camera)
        return;
    camera->driver->close(camera->state);
    g_free(camera->state);
    g_free(camera);
}
