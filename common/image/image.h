/* Eight-bit grey images. */
#pragma once

#include "common/base/status.h"

#include <stddef.h>
#include <stdint.h>

enum {
    VG_IMAGE_MAX_SIDE = 8192,
    VG_IMAGE_MAX_PIXELS = 25 * 1000 * 1000,
    VG_IMAGE_MAX_BYTES = 32 << 20, /* of one file or raw frame */
};

/* Pixels that someone else owns. */
typedef struct {
    const uint8_t *pixels;
    int width, height;
    ptrdiff_t stride;
} vg_view;

/* Owns its pixels, whose rows are packed. Declare it as `g_auto(vg_image) image = {0};`. */
typedef struct {
    uint8_t *pixels;
    int width, height;
} vg_image;

/* A black image. */
vg_image vg_image_new(int width, int height);
vg_image vg_image_copy(vg_view source);
void vg_image_clear(vg_image *image);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_image, vg_image_clear)

static inline vg_view vg_image_view(const vg_image *image) {
    return (vg_view){image->pixels, image->width, image->height, image->width};
}

static inline const uint8_t *vg_view_row(vg_view view, int y) {
    return view.pixels + y * view.stride;
}

/* Refuses a size that came from outside if it is empty or past the limits above. */
VG_MUST_USE vg_status vg_image_check_size(int64_t width, int64_t height);

/* Views `size` bytes from outside as rows of pixels. A stride of 0 means packed rows. */
VG_MUST_USE vg_status vg_view_of_raw(const uint8_t *data, size_t size, uint32_t width, uint32_t height,
                                     uint32_t stride, vg_view *view);
