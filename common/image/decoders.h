/* The libraries that read image files. Private to this folder.
 *
 * Cameras and recordings use JPEG and PNG, so each has a library that goes straight to grey. GraphicsMagick,
 * which reads the rest, goes through 16-bit colour, and would take up to four times as long. */
#pragma once

#include "common/base/span.h"
#include "common/image/image.h"

typedef struct {
    vg_image image;
    int orientation; /* numbered as in EXIF, and not yet applied */
} vg_decoded;

/* The caller clears the image, even after a failure. */
VG_MUST_USE vg_status vg_decode_jpeg(vg_span file, vg_decoded *decoded);
VG_MUST_USE vg_status vg_decode_png(vg_span file, vg_decoded *decoded);
VG_MUST_USE vg_status vg_decode_other(vg_span file, vg_decoded *decoded);

vg_status vg_image_damaged(const char *reason);

static inline uint16_t vg_luma(uint16_t red, uint16_t green, uint16_t blue) {
    return (306U * red + 601U * green + 117U * blue) >> 10;
}

/* Fills the image from 16-bit grey levels. `deep` says that the file had all 16 bits itself. */
void vg_image_fill(vg_image *image, const uint16_t *levels, bool deep);

/* Waits until this many pixels may be held in colour, at up to ten bytes each. A negative count returns them.
 */
void vg_claim_pixels(int64_t count);
