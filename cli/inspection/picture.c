#include "cli/inspection/picture.h"

#include "common/image/codec.h"
#include "common/image/plane.h"
#include "common/image/warp.h"
#include "services/preprocess/region.h"

enum {
    PANEL_ZOOM = 3,
    PANEL_SIDE = PANEL_ZOOM * VG_ROI_SIDE,
    GUTTER = 8,
    VEIN_STEP = 3, /* ROI pixels between the samples of a second derivative */
};

typedef struct {
    uint8_t red, green, blue;
} colour;

static const colour OUTLINE = {60, 220, 90}, VALLEY = {255, 60, 50}, BREADTH = {255, 130, 220};
static const colour SQUARE = {255, 215, 0}, VEIN = {0, 120, 255};

typedef struct {
    colour *pixels;
    int width, height;
    int frame_width, frame_height;
    float pen; /* the radius of a line */
} canvas;

static void blend(canvas *picture, int x, int y, colour ink, float opacity) {
    colour *at = picture->pixels + (size_t)y * picture->width + x;
    opacity = CLAMP(opacity, 0, 1);
    at->red = (uint8_t)(at->red + opacity * (ink.red - at->red) + 0.5f);
    at->green = (uint8_t)(at->green + opacity * (ink.green - at->green) + 0.5f);
    at->blue = (uint8_t)(at->blue + opacity * (ink.blue - at->blue) + 0.5f);
}

static void draw_dot(canvas *picture, vg_point centre, float radius, colour ink) {
    int right = MIN((int)(centre.x + radius) + 1, picture->frame_width - 1);
    int bottom = MIN((int)(centre.y + radius) + 1, picture->frame_height - 1);
    for (int y = MAX((int)(centre.y - radius), 0); y <= bottom; y++)
        for (int x = MAX((int)(centre.x - radius), 0); x <= right; x++)
            blend(picture, x, y, ink, radius + 0.5f - vg_point_distance(centre, (vg_point){x, y}));
}

static void draw_loop(canvas *picture, const vg_point *points, int count, colour ink) {
    for (int i = 0; i < count; i++) {
        vg_point next = points[(i + 1) % count];
        int steps = 1 + (int)(vg_point_distance(points[i], next) / picture->pen);
        for (int step = 0; step < steps; step++)
            draw_dot(picture, vg_point_between(points[i], next, (float)step / steps), picture->pen, ink);
    }
}

/* The larger eigenvalue of the Hessian, which is high along a dark line. */
static float line_strength(const vg_plane *smooth, int x, int y) {
    const float *at = vg_plane_row(smooth, y) + x;
    ptrdiff_t across = VEIN_STEP, down = VEIN_STEP * smooth->stride;
    float xx = at[-across] + at[across] - 2 * *at, yy = at[-down] + at[down] - 2 * *at;
    float xy = (at[down + across] + at[-down - across] - at[down - across] - at[across - down]) / 4;
    return MAX(0, (xx + yy) / 2 + hypotf((xx - yy) / 2, xy));
}

/* How strongly to ink each pixel of the ROI. It is for the eye, and plays no part in matching. */
static vg_image trace_veins(const vg_roi *roi) {
    vg_roi on_palm;
    for (size_t i = 0; i < sizeof on_palm.pixels; i++)
        on_palm.pixels[i] = roi->pixels[i] > 0;
    g_auto(vg_plane) smooth = vg_plane_of(vg_roi_view(roi), 8);
    g_auto(vg_plane) inside = vg_plane_of(vg_roi_view(&on_palm), 8);
    vg_plane_blur(&smooth, 1.8f);
    vg_plane_blur(&inside, 2.5f);
    g_auto(vg_plane) lines = vg_plane_new(VG_ROI_SIDE, VG_ROI_SIDE, 0);
    float mean = 1e-3f;
    for (int y = VEIN_STEP; y < VG_ROI_SIDE - VEIN_STEP; y++)
        for (int x = VEIN_STEP; x < VG_ROI_SIDE - VEIN_STEP; x++) {
            vg_plane_row(&lines, y)[x] =
                vg_plane_row(&inside, y)[x] > 0.999f ? line_strength(&smooth, x, y) : 0;
            mean += vg_plane_row(&lines, y)[x] / sizeof roi->pixels;
        }
    for (int y = 0; y < VG_ROI_SIDE; y++)
        for (int x = 0; x < VG_ROI_SIDE; x++)
            vg_plane_row(&lines, y)[x] = CLAMP(110 * (vg_plane_row(&lines, y)[x] / mean - 1.5f), 0, 170);
    return vg_plane_to_image(&lines);
}

static void draw_veins(canvas *picture, vg_view frame, const vg_palm *palm) {
    g_auto(vg_image) veins = trace_veins(&palm->roi);
    vg_box box = vg_view_bounds(frame, palm->place, VG_ROI_SIDE, VG_ROI_SIDE, 0);
    for (int y = box.y; y < box.y + box.height; y++)
        for (int x = box.x; x < box.x + box.width; x++) {
            vg_point in_roi = vg_axes_from_image(palm->place, (vg_point){x, y});
            blend(picture, x, y, VEIN, vg_view_sample(vg_image_view(&veins), in_roi) / 255);
        }
}

static void draw_landmarks(canvas *picture, vg_view frame, const vg_palm *palm) {
    g_autoptr(GArray) outline = vg_hand_outline(frame, &palm->hand);
    draw_loop(picture, (const vg_point *)(void *)outline->data, (int)outline->len, OUTLINE);
    vg_point corners[4];
    vg_palm_corners(palm, corners);
    draw_loop(picture, corners, 4, SQUARE);
    /* The paper's method measures the outer valleys and nothing else. */
    bool measured = palm->method == VG_ROI_DEFAULT;
    for (int i = 0; i < 3; i += measured ? 1 : 2)
        draw_dot(picture, palm->hand.valleys[i], 4 * picture->pen, VALLEY);
    for (int i = 0; i < 2 && measured; i++)
        draw_dot(picture, palm->hand.breadth[i], 4 * picture->pen, BREADTH);
}

static void draw_grey(canvas *picture, vg_view image, int left) {
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++) {
            uint8_t grey = vg_view_row(image, y)[x];
            picture->pixels[(size_t)y * picture->width + left + x] = (colour){grey, grey, grey};
        }
}

static void draw_panel(canvas *picture, const vg_roi *roi) {
    vg_roi stretched = *roi;
    vg_region_stretch(&stretched);
    g_auto(vg_image) panel = vg_image_new(PANEL_SIDE, PANEL_SIDE);
    vg_axes zoom = {vg_point_shrunk((vg_point){0, 0}, PANEL_ZOOM), {1.0f / PANEL_ZOOM, 0}};
    vg_image_interpolate(vg_roi_view(&stretched), zoom, PANEL_SIDE, PANEL_SIDE, panel.pixels);
    draw_grey(picture, vg_image_view(&panel), picture->frame_width + GUTTER);
}

GBytes *vg_inspection_picture(vg_view frame, const vg_palm *palm) {
    bool has_roi = palm->advice == VG_ADVICE_NONE;
    int width = frame.width + (has_roi ? GUTTER + PANEL_SIDE : 0),
        height = MAX(frame.height, has_roi ? PANEL_SIDE : 0);
    g_autofree colour *pixels = g_new0(colour, (size_t)width * height);
    canvas picture = {pixels,      width,        height,
                      frame.width, frame.height, MAX(0.7f, MAX(frame.width, frame.height) / 800.0f)};
    draw_grey(&picture, frame, 0);
    if (has_roi) {
        draw_veins(&picture, frame, palm);
        draw_panel(&picture, &palm->roi);
    }
    if (palm->located)
        draw_landmarks(&picture, frame, palm);
    G_STATIC_ASSERT(sizeof(colour) == 3);
    return vg_rgb_to_png((const uint8_t *)pixels, width, height);
}
