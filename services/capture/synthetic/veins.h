/* The network of veins under a palm. */
#pragma once

#include "services/capture/synthetic/outline.h"

/* Adds the absorbance of the network that `palm` picks. `contrast` is that of a large, shallow vein. */
void vg_veins_paint(vg_canvas *canvas, const vg_outline *outline, vg_random *palm, float contrast);
