#include "services/capture/service.h"

#include "common/base/lock.h"
#include "common/message/convert.h"
#include "services/capture/camera.h"

typedef struct {
    vg_camera *camera;
    pthread_mutex_t in_use;
} device;

static vg_status capture(vg_call *call, const void *request, void *response) {
    const char *name = ((const PbCaptureRequest *)request)->device;
    device *wanted = g_hash_table_lookup(vg_call_state(call), name);
    if (!wanted)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the capture service has no [device %s] with a driver: add it, and restart", name);
    VG_HOLD(&wanted->in_use);
    VG_TRY(vg_call_check(call));
    g_auto(vg_frame) taken = {0};
    VG_TRY(vg_camera_grab(wanted->camera, &taken));

    vg_arena *arena = vg_call_arena(call);
    PbFrame *frame = vg_new(arena, PbFrame);
    frame->image_case = PbFrame_case(IMAGE_RAW);
    frame->raw = vg_raw_image_new(arena, taken.image);
    taken.image = (vg_image){0};
    PbPresentation *presentation = ((PbCaptureResponse *)response)->presentation =
        vg_new(arena, PbPresentation);
    vg_append(arena, presentation, frames, frame);
    return vg_ok();
}

static void close_device(void *pointer) {
    vg_camera_free(((device *)pointer)->camera);
    g_free(pointer);
}

static vg_status open_devices(const vg_config *config, void **state) {
    GHashTable *devices = *state = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, close_device);
    GHashTableIter each;
    g_hash_table_iter_init(&each, config->devices);
    for (const vg_device_config *settings; g_hash_table_iter_next(&each, NULL, (void **)&settings);) {
        if (!settings->driver)
            continue;
        device opened = {NULL, PTHREAD_MUTEX_INITIALIZER};
        g_autofree char *section = g_strdup_printf("[device %s]", settings->name);
        VG_TRY(vg_within(section, vg_camera_open(settings->driver, settings->settings, &opened.camera)));
        g_hash_table_insert(devices, (char *)settings->name, g_memdup2(&opened, sizeof opened));
    }
    return vg_ok();
}

static const vg_route ROUTES[] = {
    {&PbCaptureService_type, "Capture", VG_COORDINATORS, capture},
    {0},
};

/* Its threads mostly wait for cameras. */
const vg_service vg_capture_service = {ROUTES, open_devices, (GDestroyNotify)g_hash_table_unref,
                                       .threads = 8};
