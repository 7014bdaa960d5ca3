#include "common/spoof/spoof.h"

#include "common/base/simd.h"
#include "common/image/codec.h"
#include "common/spoof/texture.h"

/* Each step draws from its own stream, so one seed gives an attack and its live counterpart the same camera.
 */
enum {
    CAMERA_STREAM = VG_SPOOF_KINDS,
    FILE_STREAM
};

/* Uniform in the logarithm, so that faint and fine textures are as common as strong and coarse ones. */
static float scale_between(vg_random *random, float low, float high) {
    return low * powf(high / low, vg_random_between(random, 0, 1));
}

static void add_grain(vg_plane *picture, float coarsest, float faintest, float strongest, vg_random *random) {
    vg_plane grain =
        vg_texture_grain(picture->width, picture->height, vg_random_between(random, 0, coarsest), random);
    vg_texture_apply(picture, grain, scale_between(random, faintest, strongest));
}

static void add_streaks(vg_plane *picture, float strongest, vg_random *random) {
    vg_plane streaks = vg_texture_streaks(picture->width, picture->height, random);
    vg_texture_apply(picture, streaks, vg_random_between(random, 0, strongest));
}

/* What every medium does: it bends the tone curve, lifts the blacks and loses fine detail. */
static vg_plane reproduce(vg_view frame, vg_random *random) {
    float gamma = scale_between(random, 0.8f, 1.25f), gain = scale_between(random, 0.85f, 1.15f);
    float black = vg_random_between(random, 0, 8), curve[256];
    for (int level = 0; level < 256; level++)
        curve[level] = black + gain * (128 - black) * powf(level / 128.0f, gamma);
    vg_plane picture = vg_plane_new(frame.width, frame.height, VG_TEXTURE_MARGIN);
    for (int y = 0; y < frame.height; y++)
        for (int x = 0; x < frame.width; x++)
            vg_plane_row(&picture, y)[x] = MIN(curve[vg_view_row(frame, y)[x]], 245);
    vg_plane_blur(&picture, vg_random_between(random, 0.4f, 1.4f));
    return picture;
}

/* A clustered-dot screen, of which the lens passes a small part, over the grain of toner. */
static void print_by_laser(vg_plane *picture, vg_random *random) {
    float period = scale_between(random, 2.4f, 6.5f), angle = vg_random_between(random, 0, (float)M_PI / 2);
    vg_plane screen = vg_texture_lattice(picture->width, picture->height, period, angle, true, random);
    vg_texture_apply(picture, screen, scale_between(random, 3.5f, 11));
    add_grain(picture, 0.9f, 1, 3.5f, random);
}

/* Scattered droplets that spread into the paper's fibres, and the bands of the head's passes. */
static void print_by_inkjet(vg_plane *picture, vg_random *random) {
    vg_plane dots = vg_texture_dither(picture, vg_random_between(random, 0.4f, 1.1f), random);
    vg_texture_apply(picture, dots, scale_between(random, 3, 9));
    add_grain(picture, 1.3f, 1, 2.5f, random);
    add_streaks(picture, 1.2f, random);
}

/* A copier sharpens edges, keeps few grey levels and adds the grain of toner and the streaks of its drum. */
static void photocopy(vg_plane *picture, vg_random *random) {
    float sharpening = vg_random_between(random, 0.2f, 1.5f), step = vg_random_between(random, 1, 7);
    add_grain(picture, 0.8f, 1, 2, random);
    g_auto(vg_image) scan = vg_plane_to_image(picture);
    g_auto(vg_plane) soft = vg_plane_of(vg_image_view(&scan), VG_TEXTURE_MARGIN);
    vg_plane_blur(&soft, 1.6f);
    for (int y = 0; y < picture->height; y++) {
        float *row = vg_plane_row(picture, y);
        for (int x = 0; x < picture->width; x++)
            row[x] = step * (int)((row[x] + sharpening * (row[x] - vg_plane_row(&soft, y)[x])) / step + 0.5f);
    }
    add_grain(picture, 0.9f, 2.2f, 6, random);
    add_streaks(picture, 2, random);
}

/* A display's grid or scan lines, nearly square to the sensor, their moire, and its anti-glare coating. */
static void show_on_screen(vg_plane *picture, vg_random *random) {
    float period = scale_between(random, 2.3f, 5.5f), angle = vg_random_between(random, -0.15f, 0.15f);
    angle += (float)M_PI / 2 * vg_random_below(random, 2);
    bool grid = vg_random_below(random, 3);
    vg_plane pixels = vg_texture_lattice(picture->width, picture->height, period, angle, grid, random);
    vg_texture_apply(picture, pixels, scale_between(random, 3.5f, 10));
    period = scale_between(random, 6, 40);
    angle = vg_random_between(random, 0, (float)M_PI);
    vg_plane moire = vg_texture_lattice(picture->width, picture->height, period, angle, false, random);
    vg_texture_apply(picture, moire, vg_random_between(random, 0, 1));
    add_grain(picture, 0.7f, 0.8f, 3, random);
}

static const struct {
    const char *name;
    void (*render)(vg_plane *picture, vg_random *random);
} MEDIA[VG_SPOOF_KINDS] = {{"laser", print_by_laser},
                           {"inkjet", print_by_inkjet},
                           {"photocopy", photocopy},
                           {"screen", show_on_screen}};

/* Catmull-Rom interpolation between b and c. Unlike a linear one, it keeps most of the finest texture. */
VG_INLINE float cubic(float a, float b, float c, float d, float t) {
    return b + 0.5f * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
}

/* Moves each pixel by less than one, by an amount that drifts across the frame, so that the picture meets the
 * sensor's grid at every phase, as a sheet held by hand does. Neighbours are `step` values apart. */
VG_HOT static void resample(const vg_plane *source, ptrdiff_t step, vg_random *random, vg_plane *target) {
    float start = vg_random_between(random, 0, 1);
    float per_x = vg_random_between(random, -0.008f, 0.008f),
          per_y = vg_random_between(random, -0.008f, 0.008f);
    int width = source->width;
    for (int y = 0; y < source->height; y++) {
        const float *restrict from = vg_plane_row(source, y);
        float *restrict to = vg_plane_row(target, y);
        for (int x = 0; x < width; x++) {
            float turns = start + x * per_x + y * per_y, shift = fabsf(2 * (turns - floorf(turns)) - 1);
            to[x] = cubic(from[x - step], from[x], from[x + step], from[x + 2 * step], shift);
        }
    }
    vg_plane_mirror(target);
}

static vg_image capture(vg_plane *scene, uint64_t seed) {
    vg_random random = vg_random_seeded(seed, CAMERA_STREAM);
    g_auto(vg_plane) moved = vg_plane_new(scene->width, scene->height, scene->margin);
    vg_plane_mirror(scene);
    resample(scene, 1, &random, &moved);
    resample(&moved, moved.stride, &random, scene);
    add_grain(scene, 0, 0.3f, 1.5f, &random);
    return vg_plane_to_image(scene);
}

const char *vg_spoof_name(vg_spoof_kind kind) {
    return MEDIA[kind].name;
}

vg_status vg_spoof_named(const char *name, vg_spoof_kind *kind) {
    for (*kind = 0; *kind < VG_SPOOF_KINDS; ++*kind)
        if (!g_ascii_strcasecmp(name, MEDIA[*kind].name))
            return vg_ok();
    return vg_fail(VG_INVALID_ARGUMENT,
                   "no simulated attack is called \"%s\": use laser, inkjet, photocopy or screen", name);
}

vg_image vg_spoof_simulate(vg_view frame, vg_spoof_kind kind, uint64_t seed) {
    vg_random random = vg_random_seeded(seed, kind);
    g_auto(vg_plane) picture = reproduce(frame, &random);
    MEDIA[kind].render(&picture, &random);
    return capture(&picture, seed);
}

vg_image vg_spoof_recapture(vg_view frame, uint64_t seed) {
    g_auto(vg_plane) scene = vg_plane_of(frame, VG_TEXTURE_MARGIN);
    return capture(&scene, seed);
}

vg_image vg_spoof_compress(vg_view frame, uint64_t seed) {
    vg_random random = vg_random_seeded(seed, FILE_STREAM);
    if (!vg_random_below(&random, 4))
        return vg_image_copy(frame);
    g_autoptr(GBytes) file = vg_image_to_jpeg(frame, 70 + (int)vg_random_below(&random, 26));
    vg_image image = {0};
    vg_status status = vg_image_decode(g_bytes_get_data(file, NULL), g_bytes_get_size(file), &image);
    return status.code == VG_OK ? image : vg_image_copy(frame);
}
