/* Plays a folder's images in name order, then starts again. */
#include "common/image/codec.h"
#include "services/capture/drivers/driver.h"

typedef struct {
    GPtrArray *paths;
    guint next;
} replay;

static vg_status open_replay(void *state, GHashTable *settings) {
    replay *camera = state;
    const char *folder = g_hash_table_lookup(settings, "folder");
    if (!folder || !*folder)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the replay driver needs the setting \"folder\": the images to play");
    VG_TRY(vg_within("folder", vg_image_list(folder, &camera->paths)));
    if (camera->paths->len == 0)
        return vg_fail(VG_INVALID_ARGUMENT, "folder: %s holds no images; subfolders are not played", folder);
    return vg_ok();
}

static vg_status grab_replay(void *state, vg_frame *frame) {
    replay *camera = state;
    const char *path = camera->paths->pdata[camera->next];
    camera->next = (camera->next + 1) % camera->paths->len;
    vg_status status = vg_image_read(path, &frame->image);
    /* A bad file is the device's fault, not that of whoever asked for a frame. */
    return status.code == VG_OK ? status
                                : vg_fail(VG_FAILED_PRECONDITION, "cannot replay: %s", status.message);
}

static void close_replay(void *state) {
    replay *camera = state;
    g_clear_pointer(&camera->paths, g_ptr_array_unref);
}

const vg_camera_driver vg_replay_driver = {
    .name = "replay",
    .keys = (const char *const[]){"folder", NULL},
    .state_size = sizeof(replay),
    .open = open_replay,
    .grab = grab_replay,
    .close = close_replay,
};
