#include "common/hand/blob.h"

#include "common/hand/contour.h"
#include "common/image/warp.h"

/* Shares of the frame's area. */
static const float SPECK = 0.002f, FAR = 0.05f, CLOSE = 0.55f;

typedef struct {
    float area;
    vg_point centre;
    float raggedness; /* perimeter squared over area: 1 for a disc, 2 for a closed hand, 6 for an open one */
    float on_border;  /* share of the outline that is the frame's */
    float contrast;   /* mean step in grey levels across the rest */
    float brightness; /* just inside the outline */
} blob;

typedef struct {
    vg_view image;
    blob largest;
    float bright_area, hole_area;
} survey;

static void measure_outline(vg_view image, const vg_point *points, int count, blob *found) {
    int inner = 0;
    for (int i = 0; i < count; i++) {
        vg_point at = points[i];
        if (at.x < 0 || at.y < 0 || at.x > image.width - 1 || at.y > image.height - 1)
            continue;
        vg_point brighter = vg_point_turned(vg_point_unit(vg_point_minus(points[(i + 1) % count], at)));
        float bright = vg_view_sample(image, vg_point_step(at, brighter, 2));
        found->contrast += bright - vg_view_sample(image, vg_point_step(at, brighter, -2));
        found->brightness += bright;
        inner++;
    }
    found->contrast /= MAX(inner, 1);
    found->brightness /= MAX(inner, 1);
    found->on_border = 1 - (float)inner / count;
}

static void survey_contour(void *context, const vg_point *points, int count) {
    survey *seen = context;
    blob found = {0};
    for (int i = 0; i < count; i++) {
        vg_point a = points[i], b = points[(i + 1) % count];
        float triangle = vg_point_cross(a, b) / 2;
        found.area += triangle;
        found.centre = vg_point_step(found.centre, vg_point_between(a, b, 0.5f), triangle * 2 / 3);
    }
    *(found.area > 0 ? &seen->bright_area : &seen->hole_area) += fabsf(found.area);
    if (found.area <= seen->largest.area)
        return;
    found.centre = vg_point_times(found.centre, 1 / found.area);
    found.raggedness = (float)count * count / (4 * (float)M_PI * found.area);
    measure_outline(seen->image, points, count, &found);
    seen->largest = found;
}

/* One solid thing with a real edge, as against noise, stripes, clutter or a pool of light. */
static bool stands_alone(const survey *seen) {
    const blob *found = &seen->largest;
    return found->area > 0.6f * seen->bright_area && seen->hole_area < 0.15f * found->area &&
           found->raggedness < 10 && found->contrast > 0.2f * found->brightness;
}

vg_advice vg_blob_advice(vg_view image) {
    int level;
    if (vg_contour_levels(image, &level, 1) == 0)
        return VG_ADVICE_NO_HAND;
    survey seen = {image};
    vg_contours_trace(image, level, 4, survey_contour, &seen);
    const blob *found = &seen.largest;
    float share = found->area / ((float)image.width * image.height);
    if (share < SPECK || !stands_alone(&seen) || found->raggedness < 1.2f)
        return VG_ADVICE_NO_HAND;
    if (found->brightness < 12)
        return VG_ADVICE_TOO_DARK;
    if (share > CLOSE)
        return VG_ADVICE_TOO_CLOSE;
    if (share < FAR)
        return found->raggedness > 2 && found->on_border < 0.2f ? VG_ADVICE_TOO_FAR : VG_ADVICE_NO_HAND;
    float off_centre =
        MAX(fabsf(found->centre.x / image.width - 0.5f), fabsf(found->centre.y / image.height - 0.5f));
    if (off_centre > 0.22f || found->on_border > 0.3f)
        return VG_ADVICE_OFF_CENTRE;
    if (found->contrast < 0.35f * found->brightness)
        return VG_ADVICE_BLURRED;
    return found->raggedness > 1.4f ? VG_ADVICE_SPREAD_FINGERS : VG_ADVICE_NO_HAND;
}
