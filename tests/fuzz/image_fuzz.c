/* From an image's bytes to its ROI, texture, crop and template. */
#include "common/image/codec.h"
#include "services/liveness/detector.h"
#include "services/preprocess/crop.h"
#include "tests/fuzz/samples.h"

#include <magick/api.h>

enum {
    MOST_EXAMINED_PIXELS = 1 << 19 /* larger images are only decoded, since they would take all the time */
};

static vg_detector *detectors[2]; /* for palms, and for fingerprints */

static void use_roi(const vg_roi *roi) {
    g_autoptr(GBytes) template = NULL;
    vg_features features;
    if (!vg_extract(vg_sample()->extractor, roi, &template))
        vg_must(vg_template_unpack(template, vg_model_hash(vg_sample()->projection), &features));
}

static void use_palm(vg_view frame, vg_roi_method method) {
    vg_palm palm;
    vg_palm_find(frame, method, &palm);
    if (palm.advice)
        return;
    g_assert(palm.quality >= 0 && palm.quality <= 1);
    use_roi(&palm.roi);
    g_auto(vg_image) texture = vg_palm_texture(frame, &palm);
    vg_detect_any_size(detectors[0], vg_image_view(&texture));
    /* A sample that can be enrolled must survive a change of model. */
    g_autoptr(GBytes) crop = vg_crop_pack(frame, &palm);
    vg_status recut = vg_crop_to_roi(g_bytes_get_data(crop, NULL), g_bytes_get_size(crop), &palm.roi);
    if (method == VG_ROI_DEFAULT)
        vg_must(recut);
}

static vg_status examine(vg_view frame, uint64_t as) {
    vg_roi roi;
    if (frame.width * frame.height > MOST_EXAMINED_PIXELS)
        return vg_ok();
    if (as % 8 == 7)
        vg_detect_any_size(detectors[1], frame);
    else if (as % 8 != 6)
        use_palm(frame, as % 8 == 5 ? VG_ROI_PAPER : VG_ROI_DEFAULT);
    else if (!vg_roi_from_image(frame, &roi))
        use_roi(&roi);
    return vg_ok();
}

static vg_status read_file(vg_span input) {
    g_auto(vg_image) image = {0};
    VG_TRY(vg_image_decode(input.data, input.size, &image));
    return examine(vg_image_view(&image), input.size);
}

static vg_status read_raw(vg_span input) {
    uint64_t as = vg_fuzz_take(&input, 1);
    uint32_t width = vg_fuzz_take(&input, 4), height = vg_fuzz_take(&input, 4),
             stride = vg_fuzz_take(&input, 4);
    vg_view frame;
    VG_TRY(vg_view_of_raw(input.data, input.size, width, height, stride, &frame));
    return examine(frame, as);
}

static void paint_rectangle(vg_image *image, vg_span *input) {
    int left = vg_fuzz_take(input, 1) * image->width / 256,
        top = vg_fuzz_take(input, 1) * image->height / 256;
    int width = vg_fuzz_take(input, 1), height = vg_fuzz_take(input, 1), level = vg_fuzz_take(input, 1);
    for (int y = top; y < MIN(top + height, image->height); y++)
        memset(image->pixels + (size_t)y * image->width + left, level, MIN(width, image->width - left));
}

/* Random bytes never look like a hand, so this one cuts, stretches and paints over a good one. */
static vg_status read_spoilt_hand(vg_span input) {
    vg_view hand = vg_image_view(&vg_sample()->frame);
    uint64_t as = vg_fuzz_take(&input, 1);
    int left = vg_fuzz_take(&input, 1), top = vg_fuzz_take(&input, 1) % hand.height;
    int across = hand.width - left - vg_fuzz_take(&input, 1) % (hand.width - left);
    int down = hand.height - top - vg_fuzz_take(&input, 1) % (hand.height - top);
    int wider = ((int)vg_fuzz_take(&input, 1) + 128) % 256 - 128,
        taller = ((int)vg_fuzz_take(&input, 1) + 128) % 256 - 128;
    g_auto(vg_image) image = vg_image_new(MAX(across + 3 * wider, 1), MAX(down + 3 * taller, 1));
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++)
            image.pixels[y * image.width + x] =
                vg_view_row(hand, top + y * down / image.height)[left + x * across / image.width];
    while (input.size)
        paint_rectangle(&image, &input);
    return examine(vg_image_view(&image), as);
}

static void seed_turned_jpeg(const void *data, size_t size) {
    static const char TURNED[] = "\xff\xe1\0\x22"
                                 "Exif\0\0II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0\6\0\0\0\0\0\0\0";
    g_autoptr(GString) file = g_string_new_len(data, (gssize)size);
    g_string_insert_len(file, 2, TURNED, sizeof TURNED - 1);
    vg_fuzz_seed(read_file, (vg_span){(uint8_t *)file->str, file->len});
}

static void seed_file(const char *format, const char *channels, size_t depth, CompressionType compression) {
    uint16_t samples[12 * 9 * 3];
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        samples[i] = i * 199;
    ExceptionInfo problem;
    GetExceptionInfo(&problem);
    ImageInfo *settings = CloneImageInfo(NULL);
    Image *picture = ConstituteImage(12, 9, channels, ShortPixel, samples, &problem);
    g_strlcpy(picture->magick, format, sizeof picture->magick);
    picture->depth = depth;
    settings->compression = compression;

    size_t size;
    uint8_t *data = ImageToBlob(settings, picture, &size, &problem);
    g_assert(data);
    vg_fuzz_seed(read_file, (vg_span){data, size});
    if (compression == JPEGCompression)
        seed_turned_jpeg(data, size);
    MagickFree(data);
    DestroyImage(picture);
    DestroyImageInfo(settings);
    DestroyExceptionInfo(&problem);
}

static void seed_files(void) {
    vg_fuzz_seed(read_file, vg_span_of_text("P2\n# plain\n2 2\n1023\n0 100 700 1023\n"));
    InitializeMagickEx(NULL, MAGICK_OPT_NO_SIGNAL_HANDER, NULL);
    for (int colour = 0; colour < 2; colour++) {
        const char *channels = colour ? "RGB" : "I";
        seed_file("JPEG", channels, 8, JPEGCompression);
        seed_file("BMP", channels, 8, colour ? NoCompression : RLECompression);
        for (size_t depth = 8; depth <= 16; depth += 8) {
            seed_file("PNG", channels, depth, ZipCompression);
            seed_file(colour ? "PPM" : "PGM", channels, depth, UndefinedCompression);
            seed_file("TIFF", channels, depth, colour ? LZWCompression : NoCompression);
        }
    }
}

static void start(void) {
    for (int i = 0; i < 2; i++) {
        g_autoptr(GBytes) file = vg_sample_liveness(i ? "local:sign:3:2" : "patches=2 grey:graded:3:3", i);
        g_autoptr(vg_model) model = NULL;
        vg_must(vg_model_open(file, VG_LIVENESS_MODEL, &model));
        vg_must(vg_detector_new(model, &detectors[i]));
    }
    seed_files();
    vg_fuzz_seed_edits(read_spoilt_hand, 8);
    uint8_t raw[13 + 64] = {[1] = 7, [5] = 8, [9] = 8, [40] = 200};
    vg_fuzz_seed(read_raw, vg_span_of(raw));
}

const vg_fuzz_target vg_target = {start, {read_file, read_raw, read_spoilt_hand}, 200};
