/* Advice for a frame in which no valleys were found, from the largest thing in it. */
#pragma once

#include "common/hand/advice.h"
#include "common/image/image.h"

/* Never VG_ADVICE_NONE. */
vg_advice vg_blob_advice(vg_view image);
