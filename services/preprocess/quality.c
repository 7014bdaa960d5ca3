#include "services/preprocess/quality.h"

#include <stdlib.h>

vg_advice vg_roi_judge(const vg_roi *roi, float *quality) {
    int count = 0, sum = 0, burnt = 0, lowest = 255, highest = 0;
    for (size_t i = 0; i < sizeof roi->pixels; i++) {
        int value = roi->pixels[i];
        count += value > 0;
        sum += value;
        burnt += value >= 253;
        lowest = MIN(lowest, value ? value : 255);
        highest = MAX(highest, value);
    }
    if (sum <= 12 * count)
        return VG_ADVICE_TOO_DARK;
    if (burnt > count / 2)
        return VG_ADVICE_TOO_BRIGHT;
    *quality = (float)(count - burnt) / sizeof roi->pixels;
    return highest - lowest < 4 ? VG_ADVICE_NO_PATTERN : VG_ADVICE_NONE;
}
