#include "common/image/codec.h"

#include "common/base/file.h"
#include "common/base/simd.h"
#include "common/image/formats.h"

#include <leptonica/allheaders.h>
#include <libexif/exif-data.h>
#include <string.h>
#include <tiffio.h>

static void destroy_pix(PIX *pix) {
    pixDestroy(&pix);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PIX, destroy_pix)

/* The libraries give their reasons only to global handlers, which leave them here for the calling thread. */
static _Thread_local struct {
    const char *unsupported; /* a feature of a sound file */
    bool damaged;
} heard;

static void hear_leptonica(const char *message) {
    static const struct {
        const char *words, *feature;
    } features[] = {
        {"tiled format", "tiles"},
        {"sample format", "signed or floating-point samples"},
        {"bps not in set", "samples of other than 8 or 16 bits"},
        {"spp not in set", "more than four channels"},
        {"for 2 spp", "16-bit grey and alpha"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(features) && !heard.unsupported; i++)
        if (strstr(message, features[i].words))
            heard.unsupported = features[i].feature;
}

/* Leptonica carries on past a colour TIFF's missing strips. A tag with a bad value costs no pixels. */
static void hear_libtiff(G_GNUC_UNUSED thandle_t file, const char *module, G_GNUC_UNUSED const char *format,
                         G_GNUC_UNUSED va_list arguments) {
    heard.damaged |= g_strcmp0(module, "_TIFFVSetField") != 0;
}

__attribute__((constructor)) static void configure_libraries(void) {
    leptSetStderrHandler(hear_leptonica);
    TIFFSetErrorHandler(NULL);
    TIFFSetErrorHandlerExt(hear_libtiff);
    /* Dropping the low byte would leave a 10-bit capture with four grey levels. */
    l_pngSetReadStrip16To8(0);
}

static vg_status unreadable(const vg_image_file *file, const char *part) {
    if (heard.unsupported && !heard.damaged)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "a %s image with %s cannot be read: save it as an 8- or 16-bit grey PNG", file->format,
                       heard.unsupported);
    return vg_fail(VG_INVALID_ARGUMENT, "the %s image is truncated or damaged: its %s unreadable",
                   file->format, part);
}

/* Leptonica reads a 16-bit colour PNG only if told to drop the low bytes, and that setting is global. */
static PIX *read_png(const vg_image_file *file, bool drop_low_bytes) {
    static GRWLock setting;
    if (!drop_low_bytes) {
        g_autoptr(GRWLockReaderLocker) shared = g_rw_lock_reader_locker_new(&setting);
        return pixReadMem(file->data, file->size);
    }
    g_autoptr(GRWLockWriterLocker) alone = g_rw_lock_writer_locker_new(&setting);
    l_pngSetReadStrip16To8(1);
    PIX *pix = pixReadMem(file->data, file->size);
    l_pngSetReadStrip16To8(0);
    return pix;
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
VG_HOT static void order_bytes(l_uint32 *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        words[i] = __builtin_bswap32(GUINT32_TO_LE(words[i]));
}

/* Takes over the buffer, since faulting in a second one costs half as much as decoding a JPEG. Both
 * libraries allocate with malloc. */
static vg_image take_pixels(PIX *grey) {
    vg_image image = {NULL, pixGetWidth(grey), pixGetHeight(grey)};
    size_t width = (size_t)image.width, stride = 4 * (size_t)pixGetWpl(grey);
    l_uint32 *words = pixExtractData(grey);
    order_bytes(words, stride / 4 * image.height);
    image.pixels = (uint8_t *)words;
    for (int y = 1; y < image.height && stride != width; y++)
        memmove(image.pixels + y * width, image.pixels + y * stride, width);
    return image;
}

static vg_image to_grey(PIX *pix) {
    if (pixGetDepth(pix) == 16)
        return from_sixteen_bits(pix);
    if (pixGetDepth(pix) == 8 && !pixGetColormap(pix))
        return take_pixels(pix);
    g_autoptr(PIX) grey = pixConvertTo8(pix, 0);
    return grey ? take_pixels(grey) : (vg_image){0};
}

static int exif_orientation(const void *data, size_t size) {
    ExifData *exif = exif_data_new_from_data(data, (unsigned)size);
    ExifEntry *entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : NULL;
    int orientation =
        entry && entry->size >= 2 ? exif_get_short(entry->data, exif_data_get_byte_order(exif)) : 1;
    exif_data_unref(exif);
    return orientation;
}

/* Takes `stored`. */
static PIX *upright(PIX *stored, int orientation) {
    static const struct {
        int quarter_turns;
        bool mirror;
    } steps[] = {[2] = {0, true}, {2, false}, {2, true}, {1, true}, {1, false}, {3, true}, {3, false}};
    if (!stored || orientation < 2 || orientation > 8)
        return stored;
    PIX *turned = pixRotateOrth(stored, steps[orientation].quarter_turns);
    pixDestroy(&stored);
    return steps[orientation].mirror ? pixFlipLR(turned, turned) : turned;
}

/* Of 16-bit colour only the high bytes arrive, and they are nearly empty if 12 bits or fewer were used. */
static vg_status check_high_bytes(const vg_image_file *file, const vg_image *image) {
    for (size_t i = 0; i < (size_t)image->width * image->height; i++)
        if (image->pixels[i] >= 1 << (12 - 8))
            return vg_ok();
    return vg_fail(
        VG_INVALID_ARGUMENT,
        "a 16-bit colour %s image that uses only its low bits cannot be read: save it as 16-bit grey",
        file->format);
}

vg_status vg_image_decode(const void *data, size_t size, vg_image *image) {
    g_auto(vg_image_file) file = {0};
    VG_TRY(vg_image_file_open(data, size, &file));
    memset(&heard, 0, sizeof heard);
    /* The header comes first, so that a tiny file cannot make us allocate a huge image. */
    int format = IFF_UNKNOWN, width = 0, height = 0, bits = 0, channels = 0;
    if (pixReadHeaderMem(file.data, file.size, &format, &width, &height, &bits, &channels, NULL))
        return unreadable(&file, "header is");
    VG_TRY(vg_image_check_size((uint32_t)width, (uint32_t)height));
    bool deep_colour = bits == 16 && channels > 1;
    PIX *stored = format == IFF_PNG ? read_png(&file, deep_colour) : pixReadMem(file.data, file.size);
    g_autoptr(PIX) pix = upright(stored, format == IFF_JFIF_JPEG ? exif_orientation(data, size) : 1);
    g_auto(vg_image) grey = pix && !heard.damaged ? to_grey(pix) : (vg_image){0};
    if (!grey.pixels)
        return unreadable(&file, "pixels are");
    if (deep_colour)
        VG_TRY(check_high_bytes(&file, &grey));
    *image = grey;
    grey.pixels = NULL;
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
