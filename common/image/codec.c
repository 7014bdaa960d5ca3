#include "common/image/codec.h"

#include "common/base/file.h"
#include "common/image/decoders.h"

static void turn_upright(vg_image *image, int stored) {
    static const struct {
        bool transpose, mirror, flip;
    } STEPS[] = {[2] = {0, 1, 0}, {0, 1, 1}, {0, 0, 1}, {1, 0, 0}, {1, 0, 1}, {1, 1, 1}, {1, 1, 0}};
    if (stored < 2 || stored > 8)
        return;
    g_auto(vg_image) source = *image;
    bool transpose = STEPS[stored].transpose;
    *image =
        transpose ? vg_image_new(source.height, source.width) : vg_image_new(source.width, source.height);
    for (int y = 0; y < source.height; y++)
        for (int x = 0; x < source.width; x++) {
            int across = STEPS[stored].mirror ? source.width - 1 - x : x,
                down = STEPS[stored].flip ? source.height - 1 - y : y;
            image->pixels[transpose ? across * image->width + down : down * image->width + across] =
                source.pixels[y * source.width + x];
        }
}

vg_status vg_image_decode(const void *data, size_t size, vg_image *image) {
    enum {
        SHORTEST_FILE = 12
    };
    if (size < SHORTEST_FILE)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the image is empty or truncated, at %zu bytes: copy or save it again", size);
    if (size > VG_IMAGE_MAX_BYTES)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the image is too large: %zu bytes, and the limit is %d; save it as PNG or JPEG", size,
                       VG_IMAGE_MAX_BYTES);
    vg_decoded decoded = {0};
    vg_status status = (!memcmp(data, "\xff\xd8", 2)  ? vg_decode_jpeg
                        : !memcmp(data, "\x89PNG", 4) ? vg_decode_png
                                                      : vg_decode_other)((vg_span){data, size}, &decoded);
    if (status.code != VG_OK) {
        vg_image_clear(&decoded.image);
        return status;
    }
    *image = decoded.image;
    turn_upright(image, decoded.orientation);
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
