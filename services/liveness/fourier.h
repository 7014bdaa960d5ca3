/* The one use of FFTW, whose licence is the GPL: to use another library, replace fourier.c alone. */
#pragma once

#include "common/image/image.h"

/* The image's two-dimensional DFT: `height` rows of width / 2 + 1 (real, imaginary) pairs, the rest following
 * from symmetry. Thread-safe. The caller releases it with vg_spectrum_free. */
float *vg_spectrum_of(vg_view image);
void vg_spectrum_free(float *spectrum);
