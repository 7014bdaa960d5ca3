#include "common/image/image.h"

#include <inttypes.h>
#include <string.h>

vg_image vg_image_new(int width, int height) {
    return (vg_image){g_malloc0_n((size_t)width, (size_t)height), width, height};
}

vg_image vg_image_copy(vg_view source) {
    vg_image copy = {g_malloc_n((size_t)source.width, (size_t)source.height), source.width, source.height};
    for (int y = 0; y < source.height; y++)
        memcpy(copy.pixels + (size_t)y * copy.width, vg_view_row(source, y), (size_t)copy.width);
    return copy;
}

void vg_image_clear(vg_image *image) {
    g_free(image->pixels);
    *image = (vg_image){0};
}

vg_status vg_image_check_size(int64_t width, int64_t height) {
    if (width <= 0 || height <= 0)
        return vg_fail(VG_INVALID_ARGUMENT, "the image is empty: it has no width or no height; set both");
    if (width > VG_IMAGE_MAX_SIDE || height > VG_IMAGE_MAX_SIDE || width * height > VG_IMAGE_MAX_PIXELS)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the image is too large: %" PRId64 "x%" PRId64
                       " pixels, and the limits are %d a side and %d in all; scale it down",
                       width, height, VG_IMAGE_MAX_SIDE, VG_IMAGE_MAX_PIXELS);
    return vg_ok();
}

vg_status vg_view_of_raw(const uint8_t *data, size_t size, uint32_t width, uint32_t height, uint32_t stride,
                         vg_view *view) {
    VG_TRY(vg_image_check_size(width, height));
    stride = stride ? stride : width;
    if (stride < width)
        return vg_fail(
            VG_INVALID_ARGUMENT,
            "the stride, %u, is less than the width, %u: give the bytes from one row to the next, or 0",
            stride, width);
    size_t needed = (size_t)stride * (height - 1) + width;
    if (size < needed)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the raw image is truncated: %ux%u pixels need %zu bytes, not %zu; check the width, "
                       "height and stride",
                       width, height, needed, size);
    if (size > (size_t)stride * height)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the raw image has %zu bytes, more than %u rows of %u: send one byte "
                       "a pixel, and give the stride if rows are padded",
                       size, height, stride);
    *view = (vg_view){data, (int)width, (int)height, stride};
    return vg_ok();
}
