#include "common/image/formats.h"

#include "common/image/image.h"

#include <stdio.h>
#include <string.h>

static vg_status truncated(const vg_image_file *file) {
    return vg_fail(VG_INVALID_ARGUMENT,
                   "the %s image is truncated: it ends early, at %zu bytes; copy or send it again",
                   file->format, file->size);
}

/* Bytes past the end read as zero. */
static uint32_t number_at(const vg_image_file *file, size_t offset, int bytes, int order) {
    uint32_t number = 0;
    for (int i = 0; i < bytes; i++) {
        size_t at = offset + (order == G_BIG_ENDIAN ? i : bytes - 1 - i);
        number = number << 8 | (at < file->size ? file->data[at] : 0);
    }
    return number;
}

static uint8_t *edit(vg_image_file *file) {
    if (!file->edited)
        file->data = file->edited = g_memdup2(file->data, file->size);
    return file->edited;
}

static vg_status prepare_png(vg_image_file *file) {
    enum {
        FIRST_CHUNK = 8,
        FRAMING = 12, /* a chunk's length, name and checksum */
    };
    size_t transparency = 0, transparency_end = 0;
    for (size_t at = FIRST_CHUNK, end;; at = end) {
        end = at + FRAMING + number_at(file, at, 4, G_BIG_ENDIAN);
        if (end > file->size)
            return truncated(file);
        if (!memcmp(file->data + at + 4, "IEND", 4))
            break;
        if (!memcmp(file->data + at + 4, "tRNS", 4)) {
            transparency = at;
            transparency_end = end;
        }
    }
    /* Leptonica blanks a grey image that names a transparent level. */
    if (transparency) {
        uint8_t *data = edit(file);
        memmove(data + transparency, data + transparency_end, file->size - transparency_end);
        file->size -= transparency_end - transparency;
    }
    return vg_ok();
}

static vg_status prepare_jpeg(vg_image_file *file) {
    enum {
        FIRST_RESTART = 0xd0,
        END_OF_IMAGE = 0xd9,
        START_OF_SCAN = 0xda,
        MOST_SCANS =
            64, /* encoders write about ten; each takes a pass over the image, and only a few bytes */
    };
    int scans = 0;
    for (size_t at = 2; at + 1 < file->size;) {
        const uint8_t *marker = memchr(file->data + at, 0xff, file->size - at - 1);
        if (!marker)
            break;
        if (marker[1] == END_OF_IMAGE)
            return vg_ok();
        if (marker[1] == START_OF_SCAN && ++scans > MOST_SCANS)
            return vg_fail(VG_INVALID_ARGUMENT,
                           "the JPEG image has more than %d scans: save it as a baseline JPEG", MOST_SCANS);
        /* Segments are stepped over, because a thumbnail inside one has an end of its own. */
        bool has_length =
            marker[1] >= 0xc0 && marker[1] != 0xff && (marker[1] < FIRST_RESTART || marker[1] > END_OF_IMAGE);
        at = (size_t)(marker - file->data) + 1;
        at += has_length ? 1 + number_at(file, at + 1, 2, G_BIG_ENDIAN) : 0;
    }
    return truncated(file);
}

static vg_status prepare_bmp(vg_image_file *file) {
    enum { /* where the header keeps each */
        PIXELS = 10,
        HEADER_SIZE = 14,
        WIDTH = 18,
        HEIGHT = 22,
        DEPTH = 28,
        COMPRESSION = 30,
        PIXEL_BYTES = 34,
        END = 54,
    };
    if (file->size < END)
        return truncated(file);
    uint32_t depth = number_at(file, DEPTH, 2, G_LITTLE_ENDIAN);
    if (number_at(file, HEADER_SIZE, 4, G_LITTLE_ENDIAN) < END - HEADER_SIZE || depth == 16 ||
        number_at(file, COMPRESSION, 4, G_LITTLE_ENDIAN))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "a BMP image that is run-length coded, 16-bit, bit-masked or from OS/2 cannot be "
                       "read: save it as a plain 8- or 24-bit BMP, or as PNG");
    int64_t width = number_at(file, WIDTH, 4, G_LITTLE_ENDIAN);
    int64_t height = (int32_t)number_at(file, HEIGHT, 4, G_LITTLE_ENDIAN); /* negative when top-down */
    VG_TRY(vg_image_check_size(width, ABS(height)));
    size_t end = number_at(file, PIXELS, 4, G_LITTLE_ENDIAN) + (width * depth + 31) / 32 * 4 * ABS(height);
    if (end > file->size)
        return truncated(file);
    /* Photoshop pads the pixels and others append a colour profile; Leptonica wants the sizes exact. */
    memset(edit(file) + PIXEL_BYTES, 0, 4);
    file->size = end;
    return vg_ok();
}

/* The codec hears of missing pixels from libtiff, which is silent only about the end of a directory. */
static vg_status prepare_tiff(vg_image_file *file) {
    enum {
        CLASSIC = 42,
        ENTRY_BYTES = 12,
    };
    int order = file->data[0] == 'M' ? G_BIG_ENDIAN : G_LITTLE_ENDIAN;
    size_t directory = number_at(file, 4, 4, order);
    size_t end = directory + 2 + (size_t)ENTRY_BYTES * number_at(file, directory, 2, order) + 4;
    return number_at(file, 2, 2, order) == CLASSIC && end > file->size ? truncated(file) : vg_ok();
}

/* The header's next number, past spaces and comments. It leaves *at on the character that ends it. */
static int64_t next_pnm_number(const vg_image_file *file, size_t *at) {
    for (bool comment = false; *at < file->size; ++*at) {
        uint8_t letter = file->data[*at];
        comment = letter == '#' || (comment && letter != '\n');
        if (!comment && !g_ascii_isspace(letter))
            break;
    }
    int64_t number = 0;
    for (; *at < file->size && g_ascii_isdigit(file->data[*at]); ++*at)
        number = MIN(number * 10 + file->data[*at] - '0', INT32_MAX);
    return number;
}

/* Leptonica knows few maximum values, not the 1023 and 4095 of cameras, so the header is written afresh. */
static vg_status prepare_pnm(vg_image_file *file) {
    char kind = (char)file->data[1], header[40];
    bool text = kind < '5', colour = kind == '3' || kind == '6';
    size_t at = 2;
    int64_t width = next_pnm_number(file, &at), height = next_pnm_number(file, &at);
    bool deep = next_pnm_number(file, &at) > 255;
    if (at++ >= file->size)
        return truncated(file);
    VG_TRY(vg_image_check_size(width, height));
    size_t body = file->size - at, needed = (size_t)(width * height) * (colour ? 3 : 1) * (deep ? 2 : 1);
    if (text ? !g_ascii_isspace(file->data[file->size - 1]) : body < needed)
        return truncated(file);
    size_t start = (size_t)snprintf(header, sizeof header, "P%c\n%d %d\n%d\n", kind, (int)width, (int)height,
                                    deep ? 65535 : 255);
    uint8_t *data = g_malloc(start + body);
    memcpy(data, header, start);
    memcpy(data + start, file->data + at, body);
    /* It also takes two-byte grey samples in the machine's order, though the format's is big-endian. */
    for (size_t i = 0; kind == '5' && deep && i < needed; i += 2) {
        uint16_t sample = number_at(file, at + i, 2, G_BIG_ENDIAN);
        memcpy(data + start + i, &sample, 2);
    }
    *file = (vg_image_file){file->format, data, start + body, data};
    return vg_ok();
}

vg_status vg_image_file_open(const void *data, size_t size, vg_image_file *file) {
    enum {
        SHORTEST = 12 /* Leptonica reads this much to tell the format */
    };
    static const struct {
        const char *signature, *name;
        vg_status (*prepare)(vg_image_file *file);
    } formats[] = {
        {"\x89PNG\r\n\x1a\n", "PNG", prepare_png},
        {"\xff\xd8", "JPEG", prepare_jpeg},
        {"BM", "BMP", prepare_bmp},
        {"II", "TIFF", prepare_tiff},
        {"MM", "TIFF", prepare_tiff},
        {"P2", "PGM", prepare_pnm},
        {"P5", "PGM", prepare_pnm},
        {"P3", "PPM", prepare_pnm},
        {"P6", "PPM", prepare_pnm},
    };
    *file = (vg_image_file){.data = data, .size = size};
    if (size == 0)
        return vg_fail(VG_INVALID_ARGUMENT, "the image is empty: it has no bytes");
    if (size > VG_IMAGE_MAX_BYTES)
        return vg_fail(VG_INVALID_ARGUMENT, "the image is too large: %zu bytes; the limit is %d", size,
                       VG_IMAGE_MAX_BYTES);
    if (size < SHORTEST)
        return vg_fail(VG_INVALID_ARGUMENT, "the image is truncated: it has only %zu bytes", size);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (memcmp(data, formats[i].signature, strlen(formats[i].signature)) != 0)
            continue;
        file->format = formats[i].name;
        return formats[i].prepare(file);
    }
    return vg_fail(VG_INVALID_ARGUMENT, "this is not a PNG, JPEG, BMP, TIFF or PGM image");
}

void vg_image_file_clear(vg_image_file *file) {
    g_free(file->edited);
    *file = (vg_image_file){0};
}
