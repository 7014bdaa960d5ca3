#include "services/preprocess/region.h"

#include "common/image/warp.h"

#include <string.h>

/* In breadths of the palm. The top is measured from the mean height of the three valleys. */
static const float SIDE = 0.76f, TOP = 0.012f;
static const float OFF_THUMB = 0.02f; /* the ball of the thumb folds differently on every visit */

/* Skin darkens where it curves away from the lamp, alike on every hand, which would make strangers look
 * alike. So this many ROI pixels are left out along the palm's edges and round its valleys. */
static const float SHADOW = 7;

/* The valleys give the angle and the top. They do not give the scale, because spreading the fingers moves
 * them apart by several per cent while the palm's breadth stays. */
vg_axes vg_region_place(const vg_hand *hand, vg_roi_method method) {
    vg_axes axes = vg_hand_axes(hand);
    float side = 1, centre = 0, top = 0;
    if (method == VG_ROI_DEFAULT) {
        float left = vg_axes_from_image(axes, hand->breadth[0]).x;
        float right = vg_axes_from_image(axes, hand->breadth[1]).x;
        side = SIDE * (right - left);
        centre = (left + right) / 2 - vg_thumb_direction(hand->side) * OFF_THUMB * (right - left);
        float middle = vg_axes_from_image(axes, hand->valleys[1]).y;
        /* The clamp limits the harm of a middle gap that closes early. */
        top = CLAMP(middle, -0.22f, 0) / 3 + TOP * (right - left);
    }
    float pixel = side / VG_ROI_SIDE;
    return vg_axes_within(axes, centre + (pixel - side) / 2, top + pixel / 2, pixel);
}

void vg_region_sample(vg_view image, vg_axes place, int side, uint8_t *pixels) {
    vg_image_warp(image, place, side, side, pixels);
    for (int y = 0; y < side; y++) {
        uint8_t *row = pixels + y * side;
        for (int x = 0; x < side; x++)
            row[x] = MAX(row[x], 1);
        /* The image is convex, so a row can leave it only at its ends. */
        int first = 0;
        for (; first < side && !vg_view_holds(image, vg_axes_to_image(place, first, y)); first++)
            row[first] = 0;
        for (int x = side - 1; x > first && !vg_view_holds(image, vg_axes_to_image(place, x, y)); x--)
            row[x] = 0;
    }
}

/* Where a flank crosses each row of the ROI. Beyond its ends it runs straight on. */
static void cross_rows(const vg_point *flank, vg_axes place, float *columns) {
    vg_point from = vg_axes_from_image(place, flank[0]), to = from;
    for (int y = 0, next = 1; y < VG_ROI_SIDE; y++) {
        while (to.y < y && next < VG_FLANK_POINTS) {
            from = to;
            to = vg_axes_from_image(place, flank[next++]);
        }
        columns[y] =
            from.y < y && y < to.y ? from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y) : to.x;
    }
}

/* Zeroes the pixels of a row from `from` up to `to`, which may lie beyond it. */
static void blank(vg_roi *roi, int y, float from, float to) {
    int first = (int)vg_confine(from + 0.5f, VG_ROI_SIDE), end = (int)vg_confine(to + 0.5f, VG_ROI_SIDE);
    if (first < end)
        memset(roi->pixels + y * VG_ROI_SIDE + first, 0, end - first);
}

void vg_region_mask(const vg_hand *hand, vg_axes place, vg_roi *roi) {
    float left[VG_ROI_SIDE], right[VG_ROI_SIDE];
    cross_rows(hand->flanks[0], place, left);
    cross_rows(hand->flanks[1], place, right);
    for (int y = 0; y < VG_ROI_SIDE; y++) {
        blank(roi, y, 0, left[y] + SHADOW + 0.5f);
        blank(roi, y, right[y] - SHADOW + 0.5f, VG_ROI_SIDE);
    }
    for (int i = 0; i < 3; i++) {
        vg_point valley = vg_axes_from_image(place, hand->valleys[i]);
        for (int y = 0; y < VG_ROI_SIDE && y < valley.y + SHADOW; y++) {
            float below = MAX(0, y - valley.y), half = sqrtf(SHADOW * SHADOW - below * below);
            blank(roi, y, valley.x - half + 0.5f, valley.x + half + 0.5f);
        }
    }
}

void vg_region_stretch(vg_roi *roi) {
    int lowest = 255, highest = 0;
    for (size_t i = 0; i < sizeof roi->pixels; i++) {
        lowest = MIN(lowest, roi->pixels[i] ? roi->pixels[i] : 255);
        highest = MAX(highest, roi->pixels[i]);
    }
    for (size_t i = 0; i < sizeof roi->pixels && lowest < highest; i++)
        if (roi->pixels[i])
            roi->pixels[i] = (uint8_t)(1 + (roi->pixels[i] - lowest) * 254 / (highest - lowest));
}

vg_image vg_palm_texture(vg_view frame, const vg_palm *palm) {
    vg_box box = vg_view_bounds(frame, palm->place, VG_ROI_SIDE, VG_ROI_SIDE, 0);
    vg_image texture = vg_image_new(box.width, box.height);
    vg_point step = vg_axes_from_image((vg_axes){{0, 0}, palm->place.across}, (vg_point){1, 0});
    for (int y = 0; y < box.height; y++) {
        const uint8_t *row = vg_view_row(frame, box.y + y) + box.x;
        vg_point start = vg_axes_from_image(palm->place, (vg_point){box.x, box.y + y});
        for (int x = 0; x < box.width; x++) {
            /* The added 1 keeps truncation from folding the pixel before the first onto it. */
            unsigned column = (int)(start.x + x * step.x + 1.5f) - 1,
                     line = (int)(start.y + x * step.y + 1.5f) - 1;
            if (column < VG_ROI_SIDE && line < VG_ROI_SIDE && palm->roi.pixels[line * VG_ROI_SIDE + column])
                texture.pixels[y * box.width + x] = MAX(row[x], 1);
        }
    }
    return texture;
}
