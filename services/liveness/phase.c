#include "services/liveness/phase.h"

#include "common/base/simd.h"
#include "services/liveness/fourier.h"

#include <float.h>
#include <math.h>

enum {
    WINDOW = 9, /* the 3 x 3 pixels of the short-time transform, taken row by row as one signal */
    WAVES = WINDOW / 2,
};

/* atan2 in a form that vectorises: Abramowitz and Stegun's polynomial 4.4.49, good to single precision. */
VG_INLINE float angle_of(float y, float x) {
    float across = fabsf(x), up = fabsf(y);
    float t = MIN(across, up) / (MAX(across, up) + FLT_MIN), s = t * t;
    float high =
        0.1065626393f + s * (-0.0752896400f + s * (0.0429096138f + s * (-0.0161657367f + s * 0.0028662257f)));
    float angle = t * (1 + s * (-0.3333314528f + s * (0.1999355085f + s * (-0.1420889944f + s * high))));
    angle = up > across ? (float)M_PI_2 - angle : angle;
    angle = x < 0 ? (float)M_PI - angle : angle;
    return copysignf(angle, y);
}

typedef struct {
    float cosine[WAVES][WAVES], sine[WAVES][WAVES];
} wave_table;

/* The rows of G are the real and imaginary parts of F(0) .. F(4). The upper half of the spectrum is left out:
 * it mirrors the lower, and would cancel the sum of Re x Im. The first right singular vector of G is the
 * major axis of the 2 x 2 matrix G'G, at half of atan2(2 sum(Re Im), sum(Re^2 - Im^2)). The paper measures
 * that angle from the other axis, as pi / 2 less it; we drop the constant, which no zero-mean filter sees,
 * and keep precision. */
VG_INLINE float dominant_phase(const float *window, const wave_table *waves) {
    float sums[WAVES], differences[WAVES], total = window[0];
#pragma GCC unroll 4
    for (int n = 0; n < WAVES; n++) {
        total += sums[n] = window[n + 1] + window[WINDOW - 1 - n];
        differences[n] = window[WINDOW - 1 - n] - window[n + 1];
    }
    float spread = total * total, product = 0;
#pragma GCC unroll 4
    for (int u = 0; u < WAVES; u++) {
        float real = window[0], imaginary = 0;
#pragma GCC unroll 4
        for (int n = 0; n < WAVES; n++) {
            real += waves->cosine[u][n] * sums[n];
            imaginary += waves->sine[u][n] * differences[n];
        }
        spread += real * real - imaginary * imaginary;
        product += real * imaginary;
    }
    return -0.5f * angle_of(2 * product, spread);
}

VG_HOT static void local_phase(vg_view image, vg_plane *map) {
    wave_table waves;
    for (int u = 0; u < WAVES; u++)
        for (int n = 0; n < WAVES; n++) {
            waves.cosine[u][n] = (float)cos(2 * M_PI * (u + 1) * (n + 1) / WINDOW);
            waves.sine[u][n] = (float)sin(2 * M_PI * (u + 1) * (n + 1) / WINDOW);
        }
    g_auto(vg_plane) grey = vg_plane_of(image, 1);
    for (int y = 0; y < image.height; y++) {
        const float *a = vg_plane_row(&grey, y - 1), *b = vg_plane_row(&grey, y),
                    *c = vg_plane_row(&grey, y + 1);
        float *phase = vg_plane_row(map, y);
#pragma GCC ivdep
        for (int x = 0; x < image.width; x++) {
            float window[WINDOW] = {a[x - 1], a[x],     a[x + 1], b[x - 1], b[x],
                                    b[x + 1], c[x - 1], c[x],     c[x + 1]};
            phase[x] = dominant_phase(window, &waves);
        }
    }
}

VG_HOT static void global_phase(vg_view image, vg_plane *map) {
    float *spectrum = vg_spectrum_of(image);
    int half = image.width / 2 + 1;
    for (int y = 0; y < image.height; y++) {
        const float *restrict pairs = spectrum + 2 * (size_t)half * y;
        float *restrict phase = vg_plane_row(map, y);
        for (int x = 0; x < half; x++)
            phase[x] = angle_of(pairs[2 * x + 1], pairs[2 * x]);
    }
    vg_spectrum_free(spectrum);
    /* The image is real, so F(-u, -v) is the conjugate of F(u, v). */
    for (int y = 0; y < image.height; y++) {
        const float *opposite = vg_plane_row(map, (image.height - y) % image.height);
        float *phase = vg_plane_row(map, y);
#pragma GCC ivdep
        for (int x = half; x < image.width; x++)
            phase[x] = -opposite[image.width - x];
    }
}

vg_plane vg_path_map(vg_view image, vg_path path, int margin) {
    if (path == VG_PATH_GREY)
        return vg_plane_of(image, margin);
    vg_plane map = vg_plane_new(image.width, image.height, margin);
    if (path == VG_PATH_LOCAL_PHASE)
        local_phase(image, &map);
    else
        global_phase(image, &map);
    vg_plane_mirror(&map);
    return map;
}
