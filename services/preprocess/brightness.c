#include "services/preprocess/brightness.h"

#include "common/image/warp.h"

enum {
    STEP = 4,   /* about a pixel of the shrunken frame */
    BORDER = 14 /* left out, so that a trembling hand does not bring the background in */
};

float vg_palm_brightness(const vg_palm *palm, vg_view shrunk, int factor) {
    float sum = 0;
    int count = 0;
    for (int y = BORDER; y < VG_ROI_SIDE - BORDER; y += STEP)
        for (int x = BORDER; x < VG_ROI_SIDE - BORDER; x += STEP)
            if (palm->roi.pixels[y * VG_ROI_SIDE + x]) {
                sum += vg_view_sample(shrunk, vg_point_shrunk(vg_axes_to_image(palm->place, x, y), factor));
                count++;
            }
    return sum / MAX(count, 1);
}
