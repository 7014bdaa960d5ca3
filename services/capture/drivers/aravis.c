/* GenICam cameras (GigE Vision and USB3 Vision) through Aravis, running freely. */
#include "services/capture/drivers/aravis_library.h"
#include "services/capture/drivers/driver.h"
#include "services/capture/drivers/stream_settings.h"

enum {
    BUFFERS = 4,
    SOCKET_BYTES = 4 << 20,  /* with the kernel's default, a megapixel frame loses packets */
    SENDING_DELAY_US = 2000, /* allowed between the end of an exposure and its first packet */
};

static const vg_pixel_format FORMATS[] = {
    {"Mono8", ARV_PIXEL_FORMAT_MONO_8, 1},
    {"Mono16", ARV_PIXEL_FORMAT_MONO_16, 2, 8},
    {"Mono12", ARV_PIXEL_FORMAT_MONO_12, 2, 4},
    {"Mono10", ARV_PIXEL_FORMAT_MONO_10, 2, 2},
    {0},
};

typedef struct {
    vg_stream_settings wanted;
    const vg_aravis *arv;
    ArvCamera *camera;
    ArvStream *stream;
    const vg_pixel_format *format;
    int width, height;
    double exposure_us;
} genicam;

static vg_status open_aravis(void *state, GHashTable *settings, G_GNUC_UNUSED vg_camera_info *info) {
    genicam *device = state;
    VG_TRY(vg_stream_settings_read(settings, FORMATS, &device->wanted));
    return vg_aravis_load(&device->arv);
}

/* Makes a call on the camera, and returns from the caller if it fails. `result` is empty or "variable =". */
#define CALL(result, device, function, ...)                                                                  \
    do {                                                                                                     \
        g_autoptr(GError) error = NULL;                                                                      \
        result(device)->arv->camera_##function((device)->camera, ##__VA_ARGS__, &error);                     \
        if (error)                                                                                           \
            return vg_fail(VG_UNAVAILABLE, "%s failed in " #function ": %s", (device)->wanted.camera,        \
                           error->message);                                                                  \
    } while (0)

static vg_status set_format(genicam *device) {
    const vg_pixel_format *wanted = device->wanted.format;
    guint count = 0;
    g_autofree gint64 *offered = NULL;
    CALL(offered =, device, dup_available_pixel_formats, &count);
    for (const vg_pixel_format *format = FORMATS; format->name; format++)
        for (guint i = 0; i < count; i++)
            if (offered[i] == format->code && (!wanted || wanted == format)) {
                CALL(, device, set_pixel_format, format->code);
                device->format = format;
                return vg_ok();
            }
    return vg_fail(VG_FAILED_PRECONDITION, "%s has no format %s; choose another, or leave the setting out",
                   device->wanted.camera, wanted ? wanted->name : "Mono8, Mono10, Mono12 or Mono16");
}

/* A size smaller than the sensor is cut from its middle, at an offset that any camera's step divides. */
static vg_status set_region(genicam *device) {
    const vg_stream_settings *wanted = &device->wanted;
    int x = 0, y = 0;
    if (wanted->width) {
        CALL(, device, get_sensor_size, &x, &y);
        CALL(, device, set_region, MAX(x - wanted->width, 0) / 64 * 32, MAX(y - wanted->height, 0) / 64 * 32,
             wanted->width, wanted->height);
    }
    CALL(, device, get_region, &x, &y, &device->width, &device->height);
    return vg_stream_check_size(wanted, device->width, device->height);
}

/* Cameras differ in which of these features they have, so their absence is no fault. */
static vg_status take_over_exposure(genicam *device, vg_camera_info *info) {
    const vg_aravis *arv = device->arv;
    arv->camera_clear_triggers(device->camera, NULL);
    arv->camera_set_exposure_time_auto(device->camera, ARV_AUTO_OFF, NULL);
    arv->camera_set_gain_auto(device->camera, ARV_AUTO_OFF, NULL);
    if (device->wanted.fps > 0)
        CALL(, device, set_frame_rate, device->wanted.fps);
    info->fps = arv->camera_get_frame_rate(device->camera, NULL);
    info->gain = arv->camera_get_gain(device->camera, NULL);
    device->exposure_us = G_USEC_PER_SEC / MAX(info->fps, 10);
    if (!arv->camera_is_exposure_time_available(device->camera, NULL))
        return vg_ok();
    CALL(, device, get_exposure_time_bounds, &info->least_exposure_us, &info->most_exposure_us);
    info->most_exposure_us = MIN(info->most_exposure_us, device->exposure_us);
    CALL(info->exposure_us = device->exposure_us =, device, get_exposure_time);
    return vg_ok();
}

static vg_status start_streaming(genicam *device) {
    const vg_aravis *arv = device->arv;
    guint payload = 0;
    CALL(, device, set_acquisition_mode, ARV_ACQUISITION_MODE_CONTINUOUS);
    CALL(payload =, device, get_payload);
    if (payload > 2 * VG_IMAGE_MAX_BYTES)
        return vg_fail(VG_FAILED_PRECONDITION, "%s has frames of %u bytes: set a smaller width and height",
                       device->wanted.camera, payload);
    CALL(device->stream =, device, create_stream, NULL, NULL);
    if (arv->camera_is_gv_device(device->camera))
        arv->object_set(device->stream, "socket-buffer", ARV_GV_STREAM_SOCKET_BUFFER_FIXED,
                        "socket-buffer-size", SOCKET_BYTES, NULL);
    for (int i = 0; i < BUFFERS; i++)
        arv->stream_push_buffer(device->stream, arv->buffer_new_allocate(payload));
    CALL(, device, start_acquisition);
    return vg_ok();
}

static vg_status connect_aravis(void *state, vg_camera_info *info) {
    genicam *device = state;
    g_autoptr(GError) refusal = NULL;
    if (!(device->camera = device->arv->camera_new(device->wanted.camera, &refusal)))
        return vg_fail(VG_UNAVAILABLE,
                       "cannot open %s (%s): is it plugged in, and not in use? "
                       "`veingate cameras --genicam` lists those there are",
                       device->wanted.camera, refusal ? refusal->message : "not found");
    VG_TRY(set_format(device));
    VG_TRY(set_region(device));
    *info = (vg_camera_info){.width = device->width, .height = device->height};
    const char *model = device->arv->camera_get_model_name(device->camera, NULL);
    g_autofree char *plain = g_str_to_ascii(model && g_utf8_validate(model, -1, NULL) ? model : "", "C");
    g_strlcpy(info->model, plain, sizeof info->model);
    g_strlcpy(info->format, device->format->name, sizeof info->format);
    VG_TRY(take_over_exposure(device, info));
    return start_streaming(device);
}

static void disconnect_aravis(void *state) {
    genicam *device = state;
    if (device->stream)
        device->arv->camera_stop_acquisition(device->camera, NULL);
    g_clear_pointer(&device->stream, device->arv->object_unref);
    g_clear_pointer(&device->camera, device->arv->object_unref);
}

/* Aravis stamps a frame with the wall clock when its first packet arrives. If that clock is set back, an old
 * frame would seem new, so only a frame that had to be waited for is used. */
static vg_status grab_aravis(void *state, int64_t not_before_us, vg_frame *frame) {
    genicam *device = state;
    const vg_aravis *arv = device->arv;
    ArvBuffer *buffer;
    for (int i = 0; i < BUFFERS && (buffer = arv->stream_timeout_pop_buffer(device->stream, 0)); i++)
        arv->stream_push_buffer(device->stream, buffer);
    if (!(buffer =
              arv->stream_timeout_pop_buffer(device->stream, VG_DRIVER_WAIT_MS * G_TIME_SPAN_MILLISECOND)))
        return vg_ok();
    int64_t age = g_get_real_time() - (int64_t)(arv->buffer_get_system_timestamp(buffer) / 1000);
    frame->time_us = g_get_monotonic_time() - age - (int64_t)device->exposure_us - SENDING_DELAY_US;
    if (age >= 0 && frame->time_us >= not_before_us &&
        arv->buffer_get_status(buffer) == ARV_BUFFER_STATUS_SUCCESS) {
        vg_span data;
        int padding = 0;
        data.data = arv->buffer_get_data(buffer, &data.size);
        arv->buffer_get_image_padding(buffer, &padding, NULL);
        frame->image = vg_pixels_to_grey(device->format, data, device->width, device->height,
                                         (size_t)device->width * device->format->bytes + MAX(padding, 0));
    }
    arv->stream_push_buffer(device->stream, buffer);
    return vg_ok();
}

static vg_status expose_aravis(void *state, double *exposure_us) {
    genicam *device = state;
    CALL(, device, set_exposure_time, *exposure_us);
    CALL(*exposure_us = device->exposure_us =, device, get_exposure_time);
    return vg_ok();
}

static vg_status amplify_aravis(void *state, double *gain) {
    genicam *device = state;
    CALL(, device, set_gain, *gain);
    CALL(*gain =, device, get_gain);
    return vg_ok();
}

static vg_status list_aravis(GArray *found) {
    const vg_aravis *arv;
    VG_TRY(vg_aravis_load(&arv));
    arv->update_device_list();
    for (unsigned i = 0; i < arv->get_n_devices(); i++) {
        vg_attached_camera device = {0};
        const char *id = arv->get_device_id(i), *model = arv->get_device_model(i);
        g_strlcpy(device.address, id ? id : "", sizeof device.address);
        g_strlcpy(device.model, model ? model : "", sizeof device.model);
        g_array_append_val(found, device);
    }
    return vg_ok();
}

const vg_camera_driver vg_aravis_driver = {
    .name = "aravis",
    .keys = (const char *const[]){VG_STREAM_KEYS, NULL},
    .state_size = sizeof(genicam),
    .open = open_aravis,
    .connect = connect_aravis,
    .disconnect = disconnect_aravis,
    .grab = grab_aravis,
    .set_exposure = expose_aravis,
    .set_gain = amplify_aravis,
    .list = list_aravis,
};
