#include "common/image/codec.h"
#include "common/image/decoders.h"

#include <libexif/exif-data.h>
#include <turbojpeg.h>

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(tjhandle, tjDestroy, NULL)

static int exif_orientation(vg_span file) {
    ExifData *exif = exif_data_new_from_data(file.data, (unsigned)file.size);
    ExifEntry *entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : NULL;
    int orientation =
        entry && entry->size >= 2 ? exif_get_short(entry->data, exif_data_get_byte_order(exif)) : 1;
    exif_data_unref(exif);
    return orientation;
}

static int decompress(tjhandle jpeg, vg_span file, const vg_image *image, int format, uint8_t *samples) {
    return tjDecompress2(jpeg, file.data, file.size, samples, image->width, 0, image->height, format,
                         TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS);
}

/* The library does not take inks to grey. Editors store them inverted, so that each sample is light. */
static int decompress_inks(tjhandle jpeg, vg_span file, vg_image *image) {
    size_t count = (size_t)image->width * image->height;
    vg_claim_pixels((int64_t)count);
    uint8_t(*inks)[4] = g_malloc_n(count, sizeof *inks);
    int failure = decompress(jpeg, file, image, TJPF_CMYK, *inks);
    for (size_t i = 0; i < count && !failure; i++)
        image->pixels[i] = vg_luma(inks[i][0], inks[i][1], inks[i][2]) * inks[i][3] / UINT8_MAX;
    g_free(inks);
    vg_claim_pixels(-(int64_t)count);
    return failure;
}

vg_status vg_decode_jpeg(vg_span file, vg_decoded *decoded) {
    g_auto(tjhandle) jpeg = tjInitDecompress();
    int width = 0, height = 0, subsampling, colours = TJCS_GRAY;
    /* This also fails for a subsampling that has no name, which decodes all the same. */
    tjDecompressHeader3(jpeg, file.data, file.size, &width, &height, &subsampling, &colours);
    if (!width)
        return vg_image_damaged("its header is unreadable");
    VG_TRY(vg_image_check_size(width, height));
    *decoded = (vg_decoded){vg_image_new(width, height), exif_orientation(file)};
    vg_image *image = &decoded->image;
    int failure = colours == TJCS_CMYK || colours == TJCS_YCCK
                      ? decompress_inks(jpeg, file, image)
                      : decompress(jpeg, file, image, TJPF_GRAY, image->pixels);
    return failure ? vg_image_damaged(tjGetErrorStr2(jpeg)) : vg_ok();
}

GBytes *vg_image_to_jpeg(vg_view image, int quality) {
    unsigned long size = tjBufSize(image.width, image.height, TJSAMP_GRAY);
    unsigned char *file = g_malloc(size);
    g_auto(tjhandle) jpeg = tjInitCompress();
    if (tjCompress2(jpeg, image.pixels, image.width, (int)image.stride, image.height, TJPF_GRAY, &file, &size,
                    TJSAMP_GRAY, CLAMP(quality, 1, 100), TJFLAG_NOREALLOC | TJFLAG_ACCURATEDCT))
        g_error("cannot encode a JPEG: %s", tjGetErrorStr2(jpeg));
    return g_bytes_new_take(g_realloc(file, size), size);
}
