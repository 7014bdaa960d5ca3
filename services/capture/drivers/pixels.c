#include "services/capture/drivers/pixels.h"

#include "common/base/simd.h"
#include "common/image/codec.h"

vg_status vg_pixel_format_named(const vg_pixel_format *formats, const char *name,
                                const vg_pixel_format **format) {
    *format = NULL;
    if (!name)
        return vg_ok();
    g_autoptr(GString) names = g_string_new(NULL);
    for (*format = formats; (*format)->name; ++*format) {
        if (!g_ascii_strcasecmp(name, (*format)->name))
            return vg_ok();
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*format)->name);
    }
    return vg_fail(VG_INVALID_ARGUMENT, "format: \"%s\" is not one of %s", name, names->str);
}

VG_HOT static void narrow_row(const uint8_t *restrict wide, int shift, int width, uint8_t *restrict row) {
    for (int x = 0; x < width; x++)
        row[x] = (uint8_t)((wide[2 * x] | wide[2 * x + 1] << 8) >> shift);
}

vg_image vg_pixels_to_grey(const vg_pixel_format *format, vg_span buffer, int width, int height,
                           size_t stride) {
    vg_image image = {0};
    if (!format->bytes) {
        if (vg_image_decode(buffer.data, buffer.size, &image).code != VG_OK || image.width != width ||
            image.height != height)
            vg_image_clear(&image);
        return image;
    }
    size_t row_bytes = (size_t)width * format->bytes;
    stride = MAX(stride, row_bytes);
    if (buffer.size < stride * (height - 1) + row_bytes)
        return image;
    if (format->bytes == 1)
        return vg_image_copy((vg_view){buffer.data, width, height, (ptrdiff_t)stride});
    image = vg_image_new(width, height);
    for (int y = 0; y < height; y++)
        narrow_row(buffer.data + y * stride, format->shift, width, image.pixels + (size_t)y * width);
    return image;
}
