#include "common/spoof/marks.h"

static void add_lattice(vg_plane *picture, float period, float angle, bool crossed, float strength,
                        vg_random *random) {
    vg_texture_apply(picture,
                     vg_texture_lattice(picture->width, picture->height, period, angle, crossed, random),
                     strength);
}

static void add_grain(vg_plane *picture, float finest, float coarsest, float strength, vg_random *random) {
    float size = vg_random_between(random, finest, coarsest);
    vg_texture_apply(picture, vg_texture_grain(picture->width, picture->height, size, random), strength);
}

void vg_mark_halftone(vg_plane *picture, float strength, vg_random *random) {
    float period = vg_random_scale(random, 2.4f, 6.5f), angle = vg_random_between(random, 0, (float)M_PI_2);
    add_lattice(picture, period, angle, true, strength, random);
}

void vg_mark_droplets(vg_plane *picture, float strength, vg_random *random) {
    float spread = vg_random_between(random, 0.4f, 1.1f);
    vg_texture_apply(picture, vg_texture_dither(picture, spread, random), strength);
}

void vg_mark_grain(vg_plane *picture, float strength, vg_random *random) {
    add_grain(picture, 0.1f, 0.9f, strength, random);
}

void vg_mark_fibres(vg_plane *picture, float strength, vg_random *random) {
    add_grain(picture, 0.9f, 1.8f, strength, random);
}

void vg_mark_streaks(vg_plane *picture, float strength, vg_random *random) {
    vg_texture_apply(picture, vg_texture_streaks(picture->width, picture->height, random), strength);
}

void vg_mark_few_greys(vg_plane *picture, float strength, vg_random *random) {
    float start = vg_random_between(random, 0, 1);
    for (int y = 0; y < picture->height; y++) {
        float *row = vg_plane_row(picture, y);
        for (int x = 0; x < picture->width; x++)
            row[x] = strength * ((float)(int)(row[x] / strength + start) - start + 0.5f);
    }
    vg_plane_blur(picture, vg_random_between(random, 0.3f, 0.8f));
}

/* The middle of the coarse pixel that holds a fine one. */
static int middle_of(int at, float side, float start, int end) {
    return MIN((int)(side * ((float)(int)((float)at / side + start) + 0.5f)), end - 1);
}

void vg_mark_coarse_pixels(vg_plane *picture, float strength, vg_random *random) {
    float start = vg_random_between(random, 0, 0.5f);
    g_autofree int *columns = g_new(int, picture->width);
    for (int x = 0; x < picture->width; x++)
        columns[x] = middle_of(x, strength, start, picture->width);
    vg_plane shown = vg_plane_new(picture->width, picture->height, picture->margin);
    for (int y = 0; y < picture->height; y++) {
        const float *from = vg_plane_row(picture, middle_of(y, strength, start, picture->height));
        for (int x = 0; x < picture->width; x++)
            vg_plane_row(&shown, y)[x] = from[columns[x]];
    }
    vg_plane_clear(picture);
    *picture = shown;
}

void vg_mark_grid(vg_plane *picture, float strength, vg_random *random) {
    float period = vg_random_scale(random, 2.3f, 5.5f), angle = vg_random_between(random, -0.15f, 0.15f);
    angle += (float)M_PI_2 * (float)vg_random_below(random, 2);
    add_lattice(picture, period, angle, vg_random_below(random, 3), strength, random);
}

void vg_mark_moire(vg_plane *picture, float strength, vg_random *random) {
    float period = vg_random_scale(random, 6, 16), angle = vg_random_between(random, 0, (float)M_PI);
    add_lattice(picture, period, angle, false, strength, random);
}
