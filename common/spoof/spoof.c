#include "common/spoof/spoof.h"

#include "common/base/simd.h"
#include "common/image/codec.h"
#include "common/spoof/marks.h"

/* Each step draws from its own stream, so one seed gives an attack and its live counterpart the same camera.
 */
enum {
    CAMERA_STREAM = VG_SPOOF_KINDS,
    FOCUS_STREAM,
    FILE_STREAM
};

/* What every medium does: it bends the tone curve, lifts the blacks and loses fine detail. */
static vg_plane reproduce(vg_view frame, vg_random *random) {
    float gamma = vg_random_scale(random, 0.8f, 1.25f);
    float black = vg_random_between(random, 0, 8), curve[256];
    for (int level = 0; level < 256; level++)
        curve[level] = black + (128 - black) * powf(level / 128.0f, gamma);
    vg_plane picture = vg_plane_new(frame.width, frame.height, VG_TEXTURE_MARGIN);
    for (int y = 0; y < frame.height; y++)
        for (int x = 0; x < frame.width; x++)
            vg_plane_row(&picture, y)[x] = MIN(curve[vg_view_row(frame, y)[x]], 245);
    vg_plane_blur(&picture, vg_random_between(random, 0.4f, 1.4f));
    return picture;
}

typedef struct {
    void (*leave)(vg_plane *picture, float strength, vg_random *random);
    float usual[2]; /* its range of strength among the medium's other marks */
    float alone[2]; /* and when it is the only one */
} mark;

enum {
    MOST_MARKS = 4
};

static const struct {
    const char *name;
    uint32_t count;
    mark marks[MOST_MARKS];
} MEDIA[VG_SPOOF_KINDS] = {
    {"laser",
     3,
     {{vg_mark_halftone, {3.5f, 11}, {1.8f, 4}},
      {vg_mark_grain, {2, 4}, {2, 3.5f}},
      {vg_mark_fibres, {0.8f, 1.6f}, {1.7f, 4}}}},
    {"inkjet",
     3,
     {{vg_mark_droplets, {3.5f, 9}, {2, 3.5f}},
      {vg_mark_fibres, {1.2f, 2}, {1.7f, 4}},
      {vg_mark_streaks, {0.2f, 1.2f}, {1.6f, 3}}}},
    {"photocopy",
     3,
     {{vg_mark_few_greys, {1.5f, 8}, {7, 20}},
      {vg_mark_grain, {3, 6}, {2, 3.5f}},
      {vg_mark_streaks, {0.3f, 2}, {1.6f, 3}}}},
    {"screen",
     4,
     {{vg_mark_coarse_pixels, {1, 3}, {2.8f, 5}},
      {vg_mark_grid, {3.5f, 10}, {1.8f, 4}},
      {vg_mark_moire, {0.2f, 1}, {1.8f, 4}},
      {vg_mark_grain, {2.2f, 4}, {2, 3.5f}}}},
};

/* Catmull-Rom interpolation between b and c. Unlike a linear one, it keeps most of the finest texture. */
VG_INLINE float cubic(float a, float b, float c, float d, float t) {
    return b + 0.5f * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
}

/* Moves each pixel by less than one, by an amount that drifts across the frame, so that the picture meets the
 * sensor's grid at every phase, as a sheet held by hand does. Neighbours are `step` values apart. */
VG_HOT static void resample(const vg_plane *source, ptrdiff_t step, float gain, vg_random *random,
                            vg_plane *target) {
    float start = vg_random_between(random, 0, 1);
    float per_x = vg_random_between(random, -0.008f, 0.008f),
          per_y = vg_random_between(random, -0.008f, 0.008f);
    int width = source->width;
    for (int y = 0; y < source->height; y++) {
        const float *restrict from = vg_plane_row(source, y);
        float *restrict to = vg_plane_row(target, y);
        for (int x = 0; x < width; x++) {
            float turns = start + x * per_x + y * per_y, shift = fabsf(2 * (turns - floorf(turns)) - 1);
            to[x] = gain * cubic(from[x - step], from[x], from[x + step], from[x + 2 * step], shift);
        }
    }
    vg_plane_mirror(target);
}

/* As a share of the frame's own; short of what would saturate it. */
VG_HOT static float longest_exposure(const vg_plane *scene) {
    float brightest = 240 / 1.35f;
    int width = scene->width;
    for (int y = 0; y < scene->height; y++) {
        const float *row = vg_plane_row(scene, y);
#pragma omp simd reduction(max : brightest)
        for (int x = 0; x < width; x++)
            brightest = MAX(brightest, row[x]);
    }
    return MAX(240 / brightest, 1);
}

static vg_image capture(vg_plane *scene, uint64_t seed) {
    vg_random random = vg_random_seeded(seed, CAMERA_STREAM);
    g_auto(vg_plane) moved = vg_plane_new(scene->width, scene->height, scene->margin);
    vg_plane_mirror(scene);
    float exposure = vg_random_scale(&random, 0.75f, longest_exposure(scene));
    resample(scene, 1, exposure, &random, &moved);
    resample(&moved, moved.stride, 1, &random, scene);
    vg_plane noise = vg_texture_grain(scene->width, scene->height, 0, &random);
    vg_texture_apply(scene, noise, vg_random_scale(&random, 0.3f, 1.3f));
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
    for (const mark *each = MEDIA[kind].marks; each < MEDIA[kind].marks + MEDIA[kind].count; each++)
        each->leave(&picture, vg_random_scale(&random, each->usual[0], each->usual[1]), &random);
    return capture(&picture, seed);
}

vg_image vg_spoof_simulate_faint(vg_view frame, vg_spoof_kind kind, uint64_t seed) {
    vg_random random = vg_random_seeded(seed, kind);
    g_auto(vg_plane) picture = reproduce(frame, &random);
    const mark *only = &MEDIA[kind].marks[vg_random_below(&random, MEDIA[kind].count)];
    only->leave(&picture, vg_random_scale(&random, only->alone[0], only->alone[1]), &random);
    return capture(&picture, seed);
}

vg_image vg_spoof_recapture(vg_view frame, uint64_t seed) {
    g_auto(vg_plane) scene = vg_plane_of(frame, VG_TEXTURE_MARGIN);
    /* A live hand is not always in focus, so softness alone must not give an attack away. */
    vg_random random = vg_random_seeded(seed, FOCUS_STREAM);
    vg_plane_blur(&scene, vg_random_between(&random, 0.2f, 0.8f));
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
