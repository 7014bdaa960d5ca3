#include "services/preprocess/quality.h"

#include "common/image/warp.h"

#include <stdlib.h>

enum {
    ROI_PIXELS = VG_ROI_SIDE * VG_ROI_SIDE,
    BURNT = 253,
    DETAIL_STEP = 4, /* about half a vein's width */
};

/* Each measure scores 0 where advice begins, and 1 where more would not help. */
typedef struct {
    float refused, good;
} scale;

static const scale BRIGHTNESS = {14, 60};   /* mean grey level */
static const scale BURNT_SHARE = {0.5f, 0}; /* of the palm's pixels */
static const scale DETAIL = {0.12f, 0.8f};  /* mean second difference, in grey levels */
static const scale IN_VIEW = {0.7f, 1};     /* share of the ROI inside the frame */
static const scale RESOLUTION = {44, 128};  /* frame pixels along the ROI's side */
static const scale BLUR = {0.12f, 0.07f};   /* spans */
static const float CLOSE = 0.7f;            /* the ROI's side over the frame's shorter one */

static float score(scale range, float value) {
    return MIN((value - range.refused) / (range.good - range.refused), 1);
}

typedef struct {
    float brightness, unburnt, detail; /* scores */
} exposure;

VG_HOT static exposure measure_exposure(const vg_roi *roi) {
    const uint8_t *pixels = roi->pixels;
    int count = 0, sum = 0, burnt = 0, bends = 0, bend_count = 0;
    for (int i = 0; i < ROI_PIXELS; i++) {
        count += pixels[i] > 0;
        sum += pixels[i];
        burnt += pixels[i] >= BURNT;
    }
    for (int y = DETAIL_STEP; y < VG_ROI_SIDE - DETAIL_STEP; y += 2)
        for (int x = DETAIL_STEP; x < VG_ROI_SIDE - DETAIL_STEP; x++) {
            const uint8_t *at = pixels + y * VG_ROI_SIDE + x;
            int left = at[-DETAIL_STEP], right = at[DETAIL_STEP];
            int above = at[-DETAIL_STEP * VG_ROI_SIDE], below = at[DETAIL_STEP * VG_ROI_SIDE];
            int on_palm = MIN(MIN(left, right), MIN(above, below)) > 0;
            bends += on_palm * abs(left + right + above + below - 4 * *at);
            bend_count += on_palm;
        }
    float palm = MAX(count, 1);
    return (exposure){score(BRIGHTNESS, sum / palm), score(BURNT_SHARE, burnt / palm),
                      score(DETAIL, bends / (4.0f * MAX(bend_count, 1)))};
}

static vg_advice exposure_advice(exposure light) {
    if (light.brightness <= 0)
        return VG_ADVICE_TOO_DARK;
    if (light.unburnt <= 0)
        return VG_ADVICE_TOO_BRIGHT;
    return light.detail <= 0 ? VG_ADVICE_NO_PATTERN : VG_ADVICE_NONE;
}

vg_advice vg_roi_judge(const vg_roi *roi) {
    return exposure_advice(measure_exposure(roi));
}

static float share_in_view(vg_view frame, vg_axes place) {
    enum {
        STEP = 8
    };
    int count = 0;
    for (int y = STEP / 2; y < VG_ROI_SIDE; y += STEP)
        for (int x = STEP / 2; x < VG_ROI_SIDE; x += STEP)
            count += vg_view_holds(frame, vg_axes_to_image(place, x, y));
    return (float)count * STEP * STEP / ROI_PIXELS;
}

void vg_palm_judge(vg_view frame, vg_palm *palm) {
    float side = VG_ROI_SIDE * vg_point_length(palm->place.across);
    float in_view = score(IN_VIEW, share_in_view(frame, palm->place));
    float resolution = score(RESOLUTION, side), sharpness = score(BLUR, palm->hand.blur);
    exposure light = measure_exposure(&palm->roi);
    /* Place comes first: moving the hand changes the light and the focus too. */
    if (in_view <= 0)
        palm->advice =
            side > CLOSE * MIN(frame.width, frame.height) ? VG_ADVICE_TOO_CLOSE : VG_ADVICE_OFF_CENTRE;
    else if (resolution <= 0)
        palm->advice = VG_ADVICE_TOO_FAR;
    else if (sharpness <= 0 && light.brightness > 0 && light.unburnt > 0)
        palm->advice = VG_ADVICE_BLURRED;
    else
        palm->advice = exposure_advice(light);
    if (palm->advice == VG_ADVICE_NONE)
        palm->quality = sqrtf(palm->hand.confidence * in_view * resolution * sharpness * light.brightness *
                              light.unburnt * light.detail);
}
