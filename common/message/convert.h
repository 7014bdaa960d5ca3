/* Between messages and the types of the algorithm libraries. */
#pragma once

#include "common/hand/advice.h"
#include "common/image/roi.h"
#include "common/message/message.h"

PbRetry *vg_retry_new(vg_arena *arena, vg_advice advice, size_t presentation);

/* The arena takes the image's pixels. */
PbRawImage *vg_raw_image_new(vg_arena *arena, vg_image image);

/* Both results point into the message. */
VG_MUST_USE vg_status vg_raw_image_view(const PbRawImage *raw, vg_view *view);
VG_MUST_USE vg_status vg_roi_of_field(ProtobufCBinaryData field, const vg_roi **roi);
