/* The marks that printing or showing a picture leaves on it. Unless a comment says otherwise, the strength is
 * the mark's deviation in grey levels. */
#pragma once

#include "common/spoof/texture.h"

/* Uniform in the logarithm, so that faint and fine marks are as common as strong and coarse ones. */
static inline float vg_random_scale(vg_random *random, float low, float high) {
    return low * powf(high / low, vg_random_between(random, 0, 1));
}

/* A clustered-dot screen at any angle, of which the lens passes a small part. */
void vg_mark_halftone(vg_plane *picture, float strength, vg_random *random);
/* Error-diffused droplets that spread into the paper. */
void vg_mark_droplets(vg_plane *picture, float strength, vg_random *random);
/* Toner, or a display's anti-glare coating. */
void vg_mark_grain(vg_plane *picture, float strength, vg_random *random);
/* The mottle of paper. */
void vg_mark_fibres(vg_plane *picture, float strength, vg_random *random);
/* A worn drum or a blocked nozzle. */
void vg_mark_streaks(vg_plane *picture, float strength, vg_random *random);
/* A copier's coarse steps of grey. The strength is the step. */
void vg_mark_few_greys(vg_plane *picture, float strength, vg_random *random);
/* A display's pixels, larger than the sensor's. The strength is their side. */
void vg_mark_coarse_pixels(vg_plane *picture, float strength, vg_random *random);
/* A display's grid or scan lines, nearly square to the sensor. */
void vg_mark_grid(vg_plane *picture, float strength, vg_random *random);
/* The slow beat between that grid and the sensor's. */
void vg_mark_moire(vg_plane *picture, float strength, vg_random *random);
