/* Aravis, loaded on first use. Linking it would add GIO, libxml2, ICU and libusb to every command and worker.
 */
#pragma once

#include "common/base/status.h"

#include <arv.h>

// clang-format off
#define VG_ARAVIS_FUNCTIONS(X) \
    X(buffer_get_data) X(buffer_get_image_padding) X(buffer_get_status) X(buffer_get_system_timestamp) \
    X(buffer_new_allocate) X(camera_clear_triggers) X(camera_create_stream) \
    X(camera_dup_available_pixel_formats) X(camera_get_exposure_time) X(camera_get_exposure_time_bounds) \
    X(camera_get_frame_rate) X(camera_get_gain) X(camera_get_model_name) X(camera_get_payload) \
    X(camera_get_region) X(camera_get_sensor_size) X(camera_is_exposure_time_available) \
    X(camera_is_gv_device) X(camera_new) X(camera_set_acquisition_mode) X(camera_set_exposure_time) \
    X(camera_set_exposure_time_auto) X(camera_set_frame_rate) X(camera_set_gain) X(camera_set_gain_auto) \
    X(camera_set_pixel_format) X(camera_set_region) X(camera_start_acquisition) X(camera_stop_acquisition) \
    X(get_device_id) X(get_device_model) X(get_n_devices) X(stream_push_buffer) X(stream_timeout_pop_buffer) \
    X(update_device_list)
// clang-format on

/* Each function of Aravis is under its name without "arv_". */
typedef struct {
#define VG_ARAVIS_MEMBER(name) __typeof__(arv_##name) *(name);
    VG_ARAVIS_FUNCTIONS(VG_ARAVIS_MEMBER)
    __typeof__(g_object_set) *object_set;
    __typeof__(g_object_unref) *object_unref;
} vg_aravis;

/* Thread-safe. The library stays loaded. */
VG_MUST_USE vg_status vg_aravis_load(const vg_aravis **aravis);
