#include "common/spoof/texture.h"

#include "common/base/simd.h"

VG_HOT static void scale_to_unit_variance(vg_plane *plane) {
    double energy = 0;
    int width = plane->width;
    for (int y = 0; y < plane->height; y++) {
        const float *row = vg_plane_row(plane, y);
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int x = 0; x < width; x++)
            sum += row[x] * row[x];
        energy += sum;
    }
    float gain = energy > 0 ? sqrt((double)width * plane->height / energy) : 0;
    for (int y = 0; y < plane->height; y++) {
        float *row = vg_plane_row(plane, y);
        for (int x = 0; x < width; x++)
            row[x] *= gain;
    }
}

/* The sum of the four bytes of a hash of a counter: nearly Gaussian, and a row of them vectorises. */
VG_INLINE float noise_at(uint32_t counter) {
    counter = (counter ^ counter >> 16) * 0x7feb352d;
    counter = (counter ^ counter >> 15) * 0x846ca68b;
    counter ^= counter >> 16;
    uint32_t pairs = (counter & 0xff00ff) + (counter >> 8 & 0xff00ff);
    return (float)((int)((pairs & 0xffff) + (pairs >> 16)) - 510);
}

VG_HOT vg_plane vg_texture_grain(int width, int height, float size, vg_random *random) {
    vg_plane grain = vg_plane_new(width, height, VG_TEXTURE_MARGIN);
    for (int y = 0; y < height; y++) {
        uint32_t start = (uint32_t)vg_random_next(random);
        float *row = vg_plane_row(&grain, y);
        for (int x = 0; x < width; x++)
            row[x] = noise_at(start + (uint32_t)x);
    }
    vg_plane_blur(&grain, size);
    scale_to_unit_variance(&grain);
    return grain;
}

/* Close to a cosine of that many turns. */
VG_INLINE float wave(float turns) {
    float ramp = fabsf(2 * (turns - floorf(turns)) - 1);
    return ramp * ramp * (6 - 4 * ramp) - 1;
}

VG_HOT vg_plane vg_texture_lattice(int width, int height, float period, float angle, bool crossed,
                                   vg_random *random) {
    vg_plane lattice = vg_plane_new(width, height, VG_TEXTURE_MARGIN);
    float along = cosf(angle) / period, across = sinf(angle) / period;
    float phase = vg_random_between(random, 0, 8), beat = vg_random_between(random, 0, 0.4f);
    float beat_x = vg_random_between(random, -0.03f, 0.03f),
          beat_y = vg_random_between(random, -0.03f, 0.03f);
    float second = crossed ? vg_random_between(random, 0.6f, 1) : 0;
    float dots = second * vg_random_between(random, 0, 0.8f);
    for (int y = 0; y < height; y++) {
        float *row = vg_plane_row(&lattice, y);
        for (int x = 0; x < width; x++) {
            float u = wave(phase + x * along + y * across), v = wave(3 * phase - x * across + y * along);
            row[x] = (u + second * v + dots * u * v) * (1 + beat * wave(phase + x * beat_x + y * beat_y));
        }
    }
    scale_to_unit_variance(&lattice);
    return lattice;
}

vg_plane vg_texture_streaks(int width, int height, vg_random *random) {
    bool upright = vg_random_below(random, 2);
    float size = vg_random_between(random, 0.3f, 1.2f);
    g_auto(vg_plane) profile = vg_texture_grain(upright ? width : height, 1, size, random);
    vg_plane streaks = vg_plane_new(width, height, VG_TEXTURE_MARGIN);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            vg_plane_row(&streaks, y)[x] = profile.origin[upright ? x : y];
    return streaks;
}

vg_plane vg_texture_dither(const vg_plane *picture, float size, vg_random *random) {
    /* Floyd and Steinberg's weights. Noise in the threshold breaks up the worms that they would draw. */
    vg_plane dots = vg_texture_grain(picture->width, picture->height, 0, random);
    g_auto(vg_plane) errors = vg_plane_new(picture->width, 2, 1);
    float jitter = vg_random_between(random, 5, 50);
    for (int y = 0; y < picture->height; y++) {
        const float *wanted = vg_plane_row(picture, y);
        float *row = vg_plane_row(&dots, y), error = 0;
        float *above = vg_plane_row(&errors, y % 2), *here = vg_plane_row(&errors, !(y % 2));
        for (int x = 0; x < picture->width; x++) {
            float level =
                wanted[x] + (above[x - 1] + 5 * above[x] + 3 * above[x + 1]) / 16 + error * (7.0f / 16);
            float printed = 255.0f * (level > 128 + jitter * row[x]);
            here[x] = error = level - printed;
            row[x] = printed - wanted[x];
        }
    }
    vg_plane_blur(&dots, size);
    scale_to_unit_variance(&dots);
    return dots;
}

VG_HOT void vg_texture_apply(vg_plane *picture, vg_plane texture, float depth) {
    for (int y = 0; y < texture.height; y++) {
        float *restrict row = vg_plane_row(picture, y);
        const float *restrict pattern = vg_plane_row(&texture, y);
        for (int x = 0; x < texture.width; x++)
            row[x] += depth * pattern[x] * sqrtf(CLAMP(row[x], 0.0f, 160.0f) / 128);
    }
    vg_plane_clear(&texture);
}
