#include "common/image/codec.h"

#include "common/base/file.h"
#include "common/base/simd.h"

#include <leptonica/allheaders.h>
#include <libexif/exif-data.h>
#include <string.h>

static void destroy_pix(PIX *pix) {
    pixDestroy(&pix);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PIX, destroy_pix)

static void discard_message(G_GNUC_UNUSED const char *message) {}

__attribute__((constructor)) static void configure_leptonica(void) {
    leptSetStderrHandler(discard_message);
    /* Dropping the low byte would leave a 10-bit capture with four grey levels. */
    l_pngSetReadStrip16To8(0);
}

static const char *format_name(int format) {
    if (L_FORMAT_IS_TIFF(format))
        return "TIFF";
    return format == IFF_PNG         ? "PNG"
           : format == IFF_JFIF_JPEG ? "JPEG"
           : format == IFF_BMP       ? "BMP"
           : format == IFF_PNM       ? "PGM"
                                     : NULL;
}

/* Cameras put 10, 12 or 14 bits in a 16-bit file without saying so; the brightest pixel tells which. */
static vg_image from_sixteen_bits(PIX *pix) {
    vg_image image = vg_image_new(pixGetWidth(pix), pixGetHeight(pix));
    l_uint32 *words = pixGetData(pix);
    size_t words_per_row = (size_t)pixGetWpl(pix);
    unsigned used = 0;
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++)
            used |= GET_DATA_TWO_BYTES(words + y * words_per_row, x);
    int shift = 0;
    while (used >> shift > 255)
        shift += 2;
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++)
            image.pixels[(size_t)y * image.width + x] =
                GET_DATA_TWO_BYTES(words + y * words_per_row, x) >> shift;
    return image;
}

/* Leptonica keeps the first pixel in the top byte of each word. */
VG_HOT static void unpack_row(const l_uint32 *restrict words, uint8_t *restrict row, int width) {
    for (int i = 0; i < width / 4; i++) {
        uint32_t ordered = GUINT32_TO_BE(words[i]);
        memcpy(row + 4 * i, &ordered, 4);
    }
    for (int x = width & ~3; x < width; x++)
        row[x] = GET_DATA_BYTE(words, x);
}

static vg_image to_grey(PIX *pix) {
    if (pixGetDepth(pix) == 16)
        return from_sixteen_bits(pix);
    g_autoptr(PIX) grey =
        pixGetDepth(pix) == 8 && !pixGetColormap(pix) ? pixClone(pix) : pixConvertTo8(pix, 0);
    if (!grey)
        return (vg_image){0};
    vg_image image = vg_image_new(pixGetWidth(grey), pixGetHeight(grey));
    for (int y = 0; y < image.height; y++)
        unpack_row(pixGetData(grey) + (size_t)y * pixGetWpl(grey), image.pixels + (size_t)y * image.width,
                   image.width);
    return image;
}

static int exif_orientation(const void *data, size_t size) {
    ExifData *exif = exif_data_new_from_data(data, (unsigned)size);
    ExifEntry *entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : NULL;
    int orientation =
        entry && entry->size >= 2 ? exif_get_short(entry->data, exif_data_get_byte_order(exif)) : 1;
    exif_data_unref(exif);
    return orientation;
}

static PIX *upright(PIX *pix, int orientation) {
    static const struct {
        int quarter_turns;
        bool mirror;
    } steps[] = {[2] = {0, true}, {2, false}, {2, true}, {1, true}, {1, false}, {3, true}, {3, false}};
    if (orientation < 2 || orientation > 8)
        return pixClone(pix);
    PIX *turned = pixRotateOrth(pix, steps[orientation].quarter_turns);
    return steps[orientation].mirror ? pixFlipLR(turned, turned) : turned;
}

vg_status vg_image_decode(const void *data, size_t size, vg_image *image) {
    enum {
        SIGNATURE_BYTES = 12
    };
    if (size == 0)
        return vg_fail(VG_INVALID_ARGUMENT, "the image is empty: it has no bytes");
    if (size > VG_IMAGE_MAX_BYTES)
        return vg_fail(VG_INVALID_ARGUMENT, "the image is too large: %zu bytes; the limit is %d", size,
                       VG_IMAGE_MAX_BYTES);
    if (size < SIGNATURE_BYTES)
        return vg_fail(VG_INVALID_ARGUMENT, "the image is truncated: it has only %zu bytes", size);
    int format = IFF_UNKNOWN, width = 0, height = 0;
    findFileFormatBuffer(data, &format);
    const char *name = format_name(format);
    if (!name)
        return vg_fail(VG_INVALID_ARGUMENT, "this is not a PNG, JPEG, BMP, TIFF or PGM image");
    /* The header comes first, so that a tiny file cannot make us allocate a huge image. */
    if (pixReadHeaderMem(data, size, NULL, &width, &height, NULL, NULL, NULL))
        return vg_fail(VG_INVALID_ARGUMENT, "the %s image is truncated or damaged: its header is unreadable",
                       name);
    VG_TRY(vg_image_check_size(width, height));
    g_autoptr(PIX) stored = pixReadMem(data, size);
    g_autoptr(PIX) pix =
        stored ? upright(stored, format == IFF_JFIF_JPEG ? exif_orientation(data, size) : 1) : NULL;
    *image = pix ? to_grey(pix) : (vg_image){0};
    if (!image->pixels)
        return vg_fail(VG_INVALID_ARGUMENT, "the %s image is truncated or damaged: its pixels are unreadable",
                       name);
    return vg_ok();
}

vg_status vg_image_read(const char *path, vg_image *image) {
    g_autoptr(GBytes) file = NULL;
    VG_TRY(vg_file_read(path, VG_IMAGE_MAX_BYTES, &file));
    return vg_within(path, vg_image_decode(g_bytes_get_data(file, NULL), g_bytes_get_size(file), image));
}

vg_status vg_image_list(const char *folder, GPtrArray **paths) {
    VG_TRY(vg_folder_list(folder, G_FILE_TEST_IS_REGULAR, paths));
    g_autoptr(GRegex) document =
        g_regex_new("(/(readme|licen[cs]e)[^/]*|\\.(txt|md|csv|json|xml|html|pdf|ini|log))$",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    for (guint i = (*paths)->len; i-- > 0;)
        if (g_regex_match(document, (*paths)->pdata[i], 0, NULL))
            g_ptr_array_remove_index(*paths, i);
    return vg_ok();
}

static PIX *to_pix(vg_view image) {
    PIX *pix = pixCreate(image.width, image.height, 8);
    for (int y = 0; y < image.height; y++)
        memcpy(pixGetData(pix) + (size_t)y * pixGetWpl(pix), vg_view_row(image, y), (size_t)image.width);
    pixEndianByteSwap(pix);
    return pix;
}

/* PNG when the quality is 0. Writing to memory fails only when memory has run out. */
static GBytes *encode(PIX *pix, int jpeg_quality) {
    l_uint8 *data = NULL;
    size_t size = 0;
    if (jpeg_quality ? pixWriteMemJpeg(&data, &size, pix, jpeg_quality, 0)
                     : pixWriteMemPng(&data, &size, pix, 0))
        g_error("out of memory while encoding an image");
    pixDestroy(&pix);
    return g_bytes_new_with_free_func(data, size, lept_free, data);
}

GBytes *vg_image_to_png(vg_view image) {
    return encode(to_pix(image), 0);
}

GBytes *vg_image_to_jpeg(vg_view image, int quality) {
    return encode(to_pix(image), CLAMP(quality, 1, 100));
}

GBytes *vg_rgb_to_png(const uint8_t *rgb, int width, int height) {
    PIX *pix = pixCreate(width, height, 32);
    l_uint32 *words = pixGetData(pix);
    for (size_t i = 0; i < (size_t)width * height; i++)
        composeRGBPixel(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2], &words[i]);
    return encode(pix, 0);
}
