/* Plays a folder's images, or the captures of a recording, one to a visit and in name order. */
#include "common/image/codec.h"
#include "services/capture/drivers/driver.h"
#include "services/capture/recording.h"
#include "services/capture/settings.h"

typedef struct {
    char *folder;
    GPtrArray *paths;
    bool raw;

    guint visit, frames;
    GArray *film;     /* of vg_recorded_frame: the visit's raw frames */
    int64_t began_us; /* when the film last started */
    bool withdrawn;
} replay;

static vg_status open_replay(void *state, GHashTable *settings, vg_camera_info *info) {
    replay *camera = state;
    const char *folder = camera->folder = g_strdup(vg_setting(settings, "folder", ""));
    if (!*folder)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the replay driver needs the setting \"folder\": the images to play");
    VG_TRY(vg_setting_flag(settings, "raw", &camera->raw));
    bool recorded = camera->raw || vg_is_recording(folder);
    VG_TRY(vg_within("folder", (recorded ? vg_recording_list : vg_image_list)(folder, &camera->paths)));
    if (camera->paths->len == 0)
        return vg_fail(VG_INVALID_ARGUMENT, "folder: %s holds no images%s", folder,
                       recorded ? "" : "; subfolders are not played");
    *info = (vg_camera_info){"replay", "grey", .stills = !camera->raw};
    return vg_ok();
}

/* The film goes round, at its recorded pace, for as long as the visit lasts. */
static vg_status play_film(replay *camera, const char *capture, guint number, vg_frame *frame) {
    enum {
        REWIND_US = 33000
    };
    if (!camera->film)
        VG_TRY(vg_recording_frames(camera->folder, capture, &camera->film));
    const vg_recorded_frame *shown =
        &g_array_index(camera->film, vg_recorded_frame, number % camera->film->len);
    if (number % camera->film->len == 0)
        camera->began_us = frame->time_us + REWIND_US;
    frame->time_us = MAX(frame->time_us, camera->began_us + shown->offset_us);
    frame->light = shown->light;
    vg_sleep_until(frame->time_us);
    return vg_image_read(shown->path, &frame->image);
}

static vg_status grab_replay(void *state, int64_t not_before_us, vg_frame *frame) {
    replay *camera = state;
    frame->time_us = MAX(frame->time_us, not_before_us);
    vg_sleep_until(frame->time_us);
    if (camera->withdrawn) {
        frame->image = vg_image_new(64, 48);
        return vg_ok();
    }
    const char *path = camera->paths->pdata[camera->visit % camera->paths->len];
    guint number = camera->frames++;
    vg_status status =
        camera->raw ? play_film(camera, path, number, frame) : vg_image_read(path, &frame->image);
    /* A bad file is the device's fault, not that of whoever asked for a frame. */
    return status.code == VG_OK ? status
                                : vg_fail(VG_FAILED_PRECONDITION, "cannot replay: %s", status.message);
}

static void cue_replay(void *state, vg_cue cue) {
    replay *camera = state;
    camera->withdrawn = cue == VG_CUE_WITHDRAW;
    camera->visit += camera->frames > 0;
    camera->frames = 0;
    g_clear_pointer(&camera->film, g_array_unref);
}

static void close_replay(void *state) {
    replay *camera = state;
    g_clear_pointer(&camera->film, g_array_unref);
    g_clear_pointer(&camera->paths, g_ptr_array_unref);
    g_free(camera->folder);
}

const vg_camera_driver vg_replay_driver = {
    .name = "replay",
    .keys = (const char *const[]){"folder", "raw", NULL},
    .state_size = sizeof(replay),
    .open = open_replay,
    .close = close_replay,
    .grab = grab_replay,
    .cue = cue_replay,
};
