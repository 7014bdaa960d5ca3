/* The ingredients that the simulated media share. Planes hold grey levels, 0..255. */
#pragma once

#include "common/base/random.h"
#include "common/image/plane.h"

enum {
    VG_TEXTURE_MARGIN = 5 /* of every plane here: room for the widest blur */
};

/* Gaussian noise of unit variance whose grains are `size` pixels in sigma (0 is white). */
vg_plane vg_texture_grain(int width, int height, float size, vg_random *random);

/* A regular pattern of unit variance: one wave, or two at right angles. Their strength drifts across the
 * frame, as that of a sheet's pattern does when it beats with the sensor's grid. */
vg_plane vg_texture_lattice(int width, int height, float period, float angle, bool crossed,
                            vg_random *random);

/* Rows or columns of random strength and unit variance, as a worn drum or a blocked nozzle leaves. */
vg_plane vg_texture_streaks(int width, int height, vg_random *random);

/* The dots of an error-diffused print of the picture less the picture, spread by `size`; unit variance. */
vg_plane vg_texture_dither(const vg_plane *picture, float size, vg_random *random);

/* Lays a texture on the picture and frees it. `depth` is its strength in grey levels at mid-grey; dark areas
 * return less light, and show less of it. */
void vg_texture_apply(vg_plane *picture, vg_plane texture, float depth);
