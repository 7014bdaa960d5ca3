/* From a camera's buffer to 8-bit grey. */
#pragma once

#include "common/base/span.h"
#include "common/image/image.h"

/* A pixel format, as the `format` setting names it. A list of them is in order of preference. */
typedef struct {
    const char *name; /* NULL ends a list */
    uint32_t code;    /* the driver's own */
    int bytes;        /* of a pixel, little-endian; 0 for a JPEG */
    int shift;        /* the bit at which the 8 that are kept begin */
} vg_pixel_format;

/* The format of that name, in any letter case; NULL for a NULL name. */
VG_MUST_USE vg_status vg_pixel_format_named(const vg_pixel_format *formats, const char *name,
                                            const vg_pixel_format **format);

/* The image has no pixels if the buffer is short or does not decode. A stride of 0 means packed rows. */
vg_image vg_pixels_to_grey(const vg_pixel_format *format, vg_span buffer, int width, int height,
                           size_t stride);
