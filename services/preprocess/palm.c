#include "services/preprocess/palm.h"

#include "common/image/warp.h"
#include "services/preprocess/quality.h"
#include "services/preprocess/region.h"

#include <string.h>

void vg_palm_find(vg_view frame, vg_roi_method method, vg_palm *palm) {
    *palm = (vg_palm){.method = method};
    palm->advice = vg_hand_find(frame, &palm->hand);
    if (palm->advice != VG_ADVICE_NONE)
        return;
    palm->located = true;
    palm->side = palm->hand.side;
    palm->place = vg_region_place(&palm->hand, method);
    vg_region_sample(frame, palm->place, VG_ROI_SIDE, palm->roi.pixels);
    vg_region_mask(&palm->hand, palm->place, &palm->roi);
    palm->advice = vg_roi_judge(&palm->roi, &palm->quality);
    if (palm->advice != VG_ADVICE_NONE)
        memset(&palm->roi, 0, sizeof palm->roi);
}

vg_advice vg_roi_from_image(vg_view image, vg_roi *roi) {
    float pixel = (float)MIN(image.width, image.height) / VG_ROI_SIDE, quality;
    vg_axes centred = {{(image.width - 1) / 2.0f, (image.height - 1) / 2.0f}, {pixel, 0}};
    float corner = -(VG_ROI_SIDE - 1) / 2.0f;
    vg_region_sample(image, vg_axes_within(centred, corner, corner, 1), VG_ROI_SIDE, roi->pixels);
    return vg_roi_judge(roi, &quality);
}
