#include "common/image/decoders.h"

#include "common/base/simd.h"
#include "common/image/magick_library.h"

static vg_status refusal(const ExceptionInfo *problem) {
    const char *reason = problem->reason ? problem->reason : "no reason is given";
    if (g_str_has_suffix(reason, "image format"))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "this is not a PNG, JPEG, BMP, TIFF or PGM image: save it as one of those");
    if (problem->severity == ResourceLimitError || problem->severity == CacheError ||
        strstr(reason, " limit"))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the image is too large: scale it down to under %d pixels, and save it as PNG",
                       VG_IMAGE_MAX_PIXELS);
    return vg_image_damaged(reason);
}

typedef enum {
    HEADER,
    PIXELS
} extent;

static vg_status load(vg_span file, extent wanted, Image **picture) {
    /* OpenMP keeps this for each thread. Our callers are parallel already. */
    vg_magick.SetMagickResourceLimit(ThreadsResource, 1);
    g_autoptr(ImageInfo) settings = vg_magick.CloneImageInfo(NULL);
    settings->ping = wanted == HEADER;
    settings->subrange = 1; /* the first page */
    g_auto(ExceptionInfo) problem;
    vg_magick.GetExceptionInfo(&problem);
    *picture = vg_magick.BlobToImage(settings, file.data, file.size, &problem);
    if (*picture && (*picture)->exception.severity > problem.severity)
        vg_magick.CopyException(&problem, &(*picture)->exception);
    /* With that warning, the library has filled in for missing pixels. */
    bool whole = problem.severity < ErrorException && problem.severity != CorruptImageWarning;
    return *picture && whole ? vg_ok() : refusal(&problem);
}

VG_HOT static void levels_of_colours(const PixelPacket *restrict pixels, size_t count,
                                     uint16_t *restrict levels) {
    for (size_t i = 0; i < count; i++)
        levels[i] = vg_luma(pixels[i].red, pixels[i].green, pixels[i].blue);
}

/* Of a 10-bit PGM the library gets the palette right, and the colours wrong. */
static void levels_of_palette(const Image *picture, size_t count, uint16_t *levels) {
    g_autofree uint16_t *palette = g_new(uint16_t, picture->colors);
    levels_of_colours(picture->colormap, picture->colors, palette);
    const IndexPacket *indexes = vg_magick.AccessImmutableIndexes(picture);
    for (size_t i = 0, last = picture->colors - 1; i < count; i++)
        levels[i] = palette[MIN(indexes[i], last)];
}

static vg_status decode(vg_span file, vg_decoded *decoded) {
    g_autoptr(Image) picture = NULL;
    VG_TRY(load(file, PIXELS, &picture));
    const PixelPacket *pixels = IsRGBCompatibleColorspace(picture->colorspace) ||
                                        vg_magick.TransformColorspace(picture, RGBColorspace)
                                    ? vg_magick.AcquireImagePixels(picture, 0, 0, picture->columns,
                                                                   picture->rows, &picture->exception)
                                    : NULL;
    if (!pixels)
        return refusal(&picture->exception);
    size_t count = picture->columns * picture->rows;
    g_autofree uint16_t *levels = g_new(uint16_t, count);
    if (picture->storage_class == PseudoClass)
        levels_of_palette(picture, count, levels);
    else
        levels_of_colours(pixels, count, levels);
    decoded->image = vg_image_new((int)picture->columns, (int)picture->rows);
    vg_image_fill(&decoded->image, levels, picture->depth == 16);
    decoded->orientation = picture->orientation;
    return vg_ok();
}

/* For each comment of a PGM but the first, the library prints a line that would land in a service's log. */
static uint8_t *without_comments(vg_span file) {
    uint8_t *copy = g_memdup2(file.data, file.size);
    size_t numbers_left = copy[1] < '5' ? SIZE_MAX : 3; /* a binary one has text only in its header */
    for (size_t i = 2, in_comment = false; i + 1 < file.size && numbers_left; i++) {
        in_comment = copy[i] == '#' || (in_comment && copy[i] != '\n');
        if (in_comment)
            copy[i] = ' ';
        numbers_left -= g_ascii_isdigit(copy[i]) && !g_ascii_isdigit(copy[i + 1]);
    }
    return copy;
}

vg_status vg_decode_other(vg_span file, vg_decoded *decoded) {
    g_autofree uint8_t *edited = file.data[0] == 'P' ? without_comments(file) : NULL;
    file.data = edited ? edited : file.data;
    VG_TRY(vg_magick_load());
    g_autoptr(Image) header = NULL;
    VG_TRY(load(file, HEADER, &header));
    VG_TRY(vg_image_check_size((int64_t)header->columns, (int64_t)header->rows));
    if (header->depth > 16)
        return vg_fail(
            VG_INVALID_ARGUMENT,
            "the image has samples of more than 16 bits, whose range is unknown: save it with 8 or 16");
    int64_t pixels = (int64_t)(header->columns * header->rows);
    vg_claim_pixels(pixels);
    vg_status status = decode(file, decoded);
    vg_claim_pixels(-pixels);
    return status;
}
