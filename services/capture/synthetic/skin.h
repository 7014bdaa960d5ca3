/* All that makes one part of a hand darker than another: veins, creases, mottling and relief. */
#pragma once

#include "services/capture/synthetic/outline.h"

/* Adds the hand's absorbance. `palm` fixes the pattern, and `capture` how strongly each part of it shows. */
void vg_skin_paint(vg_canvas *canvas, const vg_outline *outline, vg_random *palm, vg_random *capture);
