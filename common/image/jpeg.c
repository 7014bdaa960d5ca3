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

vg_status vg_decode_jpeg(vg_span file, vg_decoded *decoded) {
    g_auto(tjhandle) jpeg = tjInitDecompress();
    int width = 0, height = 0, subsampling, colours;
    if (tjDecompressHeader3(jpeg, file.data, file.size, &width, &height, &subsampling, &colours) || !width ||
        (colours != TJCS_GRAY && colours != TJCS_YCbCr))
        return vg_ok();
    VG_TRY(vg_image_check_size(width, height));
    *decoded = (vg_decoded){vg_image_new(width, height), exif_orientation(file)};
    if (tjDecompress2(jpeg, file.data, file.size, decoded->image.pixels, width, 0, height, TJPF_GRAY,
                      TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS))
        return vg_image_damaged(tjGetErrorStr2(jpeg));
    return vg_ok();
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
