#include "common/message/convert.h"

G_STATIC_ASSERT((int)VG_ADVICE_REMOVE_HAND == (int)PB_ADVICE_REMOVE_HAND &&
                (int)VG_SIDE_RIGHT == (int)PB_HAND_RIGHT);

PbRetry *vg_retry_new(vg_arena *arena, vg_advice advice, size_t presentation) {
    PbRetry *retry = vg_new(arena, PbRetry);
    retry->advice = (PbAdvice)advice;
    retry->message = (char *)vg_advice_text(advice);
    retry->presentation = (uint32_t)presentation;
    return retry;
}

PbRawImage *vg_raw_image_new(vg_arena *arena, vg_image image) {
    PbRawImage *raw = vg_new(arena, PbRawImage);
    raw->width = (uint32_t)image.width;
    raw->height = (uint32_t)image.height;
    raw->pixels =
        (ProtobufCBinaryData){(size_t)image.width * image.height, vg_arena_keep(arena, image.pixels, g_free)};
    return raw;
}

vg_status vg_raw_image_view(const PbRawImage *raw, vg_view *view) {
    if (!raw)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the image is empty: it has no pixels; set the frame's file or raw");
    return vg_view_of_raw(raw->pixels.data, raw->pixels.len, raw->width, raw->height, raw->stride, view);
}

vg_status vg_roi_of_field(ProtobufCBinaryData field, const vg_roi **roi) {
    if (field.len != sizeof **roi)
        return vg_fail(VG_INVALID_ARGUMENT, "an ROI has %zu bytes instead of %zu", field.len, sizeof **roi);
    *roi = (const vg_roi *)field.data;
    return vg_ok();
}
