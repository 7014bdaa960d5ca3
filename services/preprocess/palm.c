#include "services/preprocess/palm.h"

#include "common/image/warp.h"
#include "services/preprocess/quality.h"
#include "services/preprocess/region.h"
#include "services/preprocess/scan_line.h"

#include <string.h>

/* The scan line cannot tell a hand from noise or a comb, so the default finder first says whether there is
 * one. */
static vg_advice find_hand(vg_view frame, vg_roi_method method, vg_hand *hand) {
    vg_advice advice = vg_hand_find(frame, hand);
    return advice == VG_ADVICE_NONE && method == VG_ROI_PAPER ? vg_scan_line_find(frame, hand) : advice;
}

void vg_palm_find(vg_view frame, vg_roi_method method, vg_palm *palm) {
    *palm = (vg_palm){.method = method};
    palm->advice = find_hand(frame, method, &palm->hand);
    if (palm->advice != VG_ADVICE_NONE)
        return;
    palm->located = true;
    palm->side = palm->hand.side;
    palm->place = vg_region_place(&palm->hand, method);
    vg_region_sample(frame, palm->place, VG_ROI_SIDE, palm->roi.pixels);
    if (method == VG_ROI_DEFAULT)
        vg_region_mask(&palm->hand, palm->place, &palm->roi);
    vg_palm_judge(frame, palm);
    if (palm->advice != VG_ADVICE_NONE)
        memset(&palm->roi, 0, sizeof palm->roi);
    else if (method == VG_ROI_PAPER)
        vg_region_stretch(&palm->roi);
}

void vg_palm_corners(const vg_palm *palm, vg_point corners[4]) {
    for (int i = 0; i < 4; i++)
        corners[i] = vg_axes_to_image(palm->place, (i == 1 || i == 2) * VG_ROI_SIDE - 0.5f,
                                      (i >= 2) * VG_ROI_SIDE - 0.5f);
}

vg_advice vg_roi_from_image(vg_view image, vg_roi *roi) {
    float pixel = (float)MIN(image.width, image.height) / VG_ROI_SIDE;
    vg_axes centred = {{(image.width - 1) / 2.0f, (image.height - 1) / 2.0f}, {pixel, 0}};
    float corner = -(VG_ROI_SIDE - 1) / 2.0f;
    vg_region_sample(image, vg_axes_within(centred, corner, corner, 1), VG_ROI_SIDE, roi->pixels);
    return vg_roi_judge(roi);
}
