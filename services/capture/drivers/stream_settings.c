#include "services/capture/drivers/stream_settings.h"

#include "services/capture/settings.h"

vg_status vg_stream_settings_read(GHashTable *settings, const vg_pixel_format *formats,
                                  vg_stream_settings *stream) {
    size_t length = g_strlcpy(stream->camera, vg_setting(settings, "camera", ""), sizeof stream->camera);
    if (length == 0 || length >= sizeof stream->camera)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "camera: give one of the addresses that `veingate cameras` lists");
    VG_TRY(vg_pixel_format_named(formats, vg_setting(settings, "format", NULL), &stream->format));
    VG_TRY(vg_setting_whole(settings, "width", 1, VG_IMAGE_MAX_SIDE, &stream->width));
    VG_TRY(vg_setting_whole(settings, "height", 1, VG_IMAGE_MAX_SIDE, &stream->height));
    if (!stream->width != !stream->height)
        return vg_fail(VG_INVALID_ARGUMENT, "give both width and height, or neither");
    return vg_setting_real(settings, "fps", 1, 1000, &stream->fps);
}

vg_status vg_stream_check_size(const vg_stream_settings *stream, int64_t width, int64_t height) {
    VG_TRY(vg_within(stream->camera, vg_image_check_size(width, height)));
    if (stream->width && (width != stream->width || height != stream->height))
        return vg_fail(VG_FAILED_PRECONDITION, "%s has no size %dx%d: the nearest is %dx%d; set that",
                       stream->camera, stream->width, stream->height, (int)width, (int)height);
    return vg_ok();
}
