/* Makes every GenICam camera Aravis' own in-process fake, looking at the stage whose file has the camera's
 * name. It goes silent when that file is removed. No network or USB interface is ever searched. */
#include "stage.h"

#include <arv.h>
#include <dlfcn.h>
#include <string.h>

typedef struct {
    stage set;
    char *path;
} fake;

static void fill(ArvBuffer *buffer, void *context, guint32 exposure_us, G_GNUC_UNUSED guint32 gain,
                 ArvPixelFormat format) {
    fake *camera = context;
    int bytes = ARV_PIXEL_FORMAT_BIT_PER_PIXEL(format) / 8;
    uint8_t *data = (uint8_t *)arv_buffer_get_data(buffer, NULL);
    camera->set.scene.width = arv_buffer_get_image_width(buffer);
    camera->set.scene.height = arv_buffer_get_image_height(buffer);
    g_auto(vg_image) image = stage_photograph(&camera->set, stage_lamp(&camera->set), exposure_us);
    stage_pack(&image, bytes, 8, (size_t)image.width * bytes, data);
}

static void close_fake(void *context) {
    fake *camera = context;
    stage_close(&camera->set);
    g_free(camera->path);
    g_free(camera);
}

ArvCamera *arv_camera_new(const char *name, GError **error) {
    fake camera;
    if (!stage_open(&camera.set, name)) {
        g_set_error_literal(error, ARV_DEVICE_ERROR, ARV_DEVICE_ERROR_NOT_FOUND, "no such device");
        return NULL;
    }
    camera.path = g_strdup(name);
    fake *kept = g_memdup2(&camera, sizeof camera);
    g_autoptr(ArvDevice) device = arv_fake_device_new("1", error);
    g_object_set_data_full(G_OBJECT(device), "stage", kept, close_fake);
    arv_fake_camera_set_fill_pattern(arv_fake_device_get_fake_camera(ARV_FAKE_DEVICE(device)), fill, kept);
    return arv_camera_new_with_device(device, error);
}

/* Aravis 0.8.26 counts the bytes received only when its own pattern fills the frame. */
const void *arv_buffer_get_data(ArvBuffer *buffer, size_t *size) {
    __typeof__(arv_buffer_get_data) *real = dlsym(RTLD_NEXT, "arv_buffer_get_data");
    const void *data = real(buffer, NULL);
    if (size)
        *size = (size_t)arv_buffer_get_image_width(buffer) * arv_buffer_get_image_height(buffer) *
                ARV_PIXEL_FORMAT_BIT_PER_PIXEL(arv_buffer_get_image_pixel_format(buffer)) / 8;
    return data;
}

ArvBuffer *arv_stream_timeout_pop_buffer(ArvStream *stream, guint64 timeout) {
    g_autoptr(ArvDevice) device = NULL;
    g_object_get(stream, "device", &device, NULL);
    if (!g_file_test(((fake *)g_object_get_data(G_OBJECT(device), "stage"))->path, G_FILE_TEST_EXISTS)) {
        g_usleep(timeout);
        return NULL;
    }
    __typeof__(arv_stream_timeout_pop_buffer) *real = dlsym(RTLD_NEXT, "arv_stream_timeout_pop_buffer");
    return real(stream, timeout);
}

void arv_update_device_list(void) {
    arv_disable_interface("GigEVision");
    arv_disable_interface("USB3Vision");
    arv_enable_interface("Fake");
    ((void (*)(void))dlsym(RTLD_NEXT, "arv_update_device_list"))();
}
