/* How bright the palm is in each frame of a lighting challenge. */
#pragma once

#include "services/preprocess/palm.h"

/* The mean grey level, over the ROI's palm pixels alone, of a frame that was shrunk by this factor. The palm
 * was found without advice in a full-size frame of the same capture. */
float vg_palm_brightness(const vg_palm *palm, vg_view shrunk, int factor);
