/* The settings that every real camera has. */
#pragma once

#include "services/capture/drivers/pixels.h"

#define VG_STREAM_KEYS "camera", "format", "width", "height", "fps"

/* Zero leaves the choice to the camera. */
typedef struct {
    char camera[256];
    const vg_pixel_format *format;
    int width, height;
    double fps;
} vg_stream_settings;

VG_MUST_USE vg_status vg_stream_settings_read(GHashTable *settings, const vg_pixel_format *formats,
                                              vg_stream_settings *stream);

/* Cameras take the nearest size that they have, and say nothing. This refuses any but the one asked for. */
VG_MUST_USE vg_status vg_stream_check_size(const vg_stream_settings *stream, int64_t width, int64_t height);
