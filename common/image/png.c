#include "common/image/codec.h"
#include "common/image/decoders.h"

#include <spng.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(spng_ctx, spng_ctx_free)

enum {
    MOST_METADATA_BYTES = 16 << 20 /* once inflated */
};

static int decode_in_colour(spng_ctx *png, bool deep, vg_image *image) {
    size_t count = (size_t)image->width * image->height;
    vg_claim_pixels((int64_t)count);
    uint16_t *samples = g_new(uint16_t, 4 * count);
    int failure = spng_decode_image(png, samples, 4 * count * sizeof *samples, SPNG_FMT_RGBA16, 0);
    for (size_t i = 0; i < count && !failure; i++)
        samples[i] = vg_luma(samples[4 * i], samples[4 * i + 1], samples[4 * i + 2]);
    if (!failure)
        vg_image_fill(image, samples, deep);
    g_free(samples);
    vg_claim_pixels(-(int64_t)count);
    return failure;
}

vg_status vg_decode_png(vg_span file, vg_decoded *decoded) {
    g_autoptr(spng_ctx) png = spng_ctx_new(0);
    spng_set_png_buffer(png, file.data, file.size);
    spng_set_chunk_limits(png, MOST_METADATA_BYTES, MOST_METADATA_BYTES);
    struct spng_ihdr header;
    int failure = spng_get_ihdr(png, &header);
    if (failure)
        return vg_image_damaged(spng_strerror(failure));
    VG_TRY(vg_image_check_size(header.width, header.height));
    vg_image *image = &decoded->image;
    *image = vg_image_new((int)header.width, (int)header.height);
    if (header.color_type == SPNG_COLOR_TYPE_GRAYSCALE && header.bit_depth == 8)
        failure =
            spng_decode_image(png, image->pixels, (size_t)header.width * header.height, SPNG_FMT_PNG, 0);
    else
        failure = decode_in_colour(png, header.bit_depth == 16, image);
    return failure ? vg_image_damaged(spng_strerror(failure)) : vg_ok();
}

/* Writing to memory fails only when memory has run out. */
static GBytes *encode(const uint8_t *pixels, int width, int height, int channels) {
    g_autoptr(spng_ctx) png = spng_ctx_new(SPNG_CTX_ENCODER);
    spng_set_option(png, SPNG_ENCODE_TO_BUFFER, 1);
    spng_set_ihdr(png,
                  &(struct spng_ihdr){width, height, 8,
                                      channels == 1 ? SPNG_COLOR_TYPE_GRAYSCALE : SPNG_COLOR_TYPE_TRUECOLOR});
    int failure =
        spng_encode_image(png, pixels, (size_t)width * height * channels, SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
    size_t size = 0;
    void *file = failure ? NULL : spng_get_png_buffer(png, &size, &failure);
    if (!file)
        g_error("cannot encode a PNG: %s", spng_strerror(failure));
    return g_bytes_new_with_free_func(file, size, free, file);
}

GBytes *vg_image_to_png(vg_view image) {
    g_auto(vg_image) packed = vg_image_copy(image);
    return encode(packed.pixels, image.width, image.height, 1);
}

GBytes *vg_rgb_to_png(const uint8_t *rgb, int width, int height) {
    return encode(rgb, width, height, 3);
}
