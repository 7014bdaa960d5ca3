#include "common/hand/blob.h"

#include "common/hand/contour.h"
#include "common/image/warp.h"

/* Shares of the frame's area. */
static const float SPECK = 0.001f, FAR = 0.05f, CLOSE = 0.55f;

typedef struct {
    float area;
    vg_point centre;
    float raggedness; /* perimeter squared over area: 1 for a disc, 2 for a closed hand, 6 for an open one */
    float on_border;  /* share of the outline that is the frame's */
    float contrast;   /* mean step in grey levels across the rest */
    float wide_step;  /* the same over three times the distance; far larger if the edge is blurred */
    int longest_cut;  /* the longest stretch along the frame */
    float brightness; /* just inside the outline */
} blob;

typedef struct {
    vg_view image;
    blob largest;
    float bright_area, hole_area;
    int contours;
} survey;

static bool is_on_border(vg_view image, vg_point at) {
    return at.x < 0 || at.y < 0 || at.x > image.width - 1 || at.y > image.height - 1;
}

static float step_across(vg_view image, vg_point at, vg_point brighter, float reach) {
    return vg_view_sample(image, vg_point_step(at, brighter, reach)) -
           vg_view_sample(image, vg_point_step(at, brighter, -reach));
}

static void measure_outline(vg_view image, const vg_point *points, int count, blob *found) {
    int inner = 0, cut = 0;
    while (cut < count && is_on_border(image, points[count - 1 - cut]))
        cut++; /* the outline may start part of the way along a cut */
    for (int i = 0; i < count; i++) {
        vg_point at = points[i], next = points[(i + 1) % count];
        cut = is_on_border(image, at) ? cut + 1 : 0;
        found->longest_cut = MAX(found->longest_cut, cut);
        if (cut > 0)
            continue;
        vg_point brighter = vg_point_turned(vg_point_unit(vg_point_minus(next, at)));

        found->contrast += step_across(image, at, brighter, 2);
        found->wide_step += step_across(image, at, brighter, 6);
        found->brightness += vg_view_sample(image, vg_point_step(at, brighter, 2));
        inner++;
    }
    found->contrast /= MAX(inner, 1);
    found->wide_step /= MAX(inner, 1);
    found->brightness /= MAX(inner, 1);
    found->on_border = 1 - (float)inner / count;
}

static void survey_contour(void *context, const vg_point *points, int count) {
    survey *seen = context;
    blob found = {0};
    seen->contours++;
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
    return found->area > 0.6f * seen->bright_area && seen->hole_area < 0.04f * found->area &&
           seen->contours < 40 && found->on_border < 0.8f && found->raggedness < 8 &&
           found->contrast > 0.2f * found->brightness;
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
    /* The frame cuts through more than a wrist or fingertips. */
    if (off_centre > 0.22f || found->longest_cut > 0.65f * sqrtf(found->area))
        return VG_ADVICE_OFF_CENTRE;
    if (found->contrast < 0.6f * found->wide_step)
        return VG_ADVICE_BLURRED;
    return found->raggedness > 1.4f ? VG_ADVICE_SPREAD_FINGERS : VG_ADVICE_NO_HAND;
}
