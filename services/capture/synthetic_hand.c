/* Paints a hand in its own plane, then photographs it: pose, lamps, room light and sensor noise. */
#include "services/capture/synthetic_hand.h"

#include "common/base/simd.h"
#include "services/capture/synthetic/skin.h"

/* Millimetres across the frame's shorter side, and the point of the hand that lies in its middle. */
static const float field_of_view = 226;
static const vg_spot aim = {10, 43};

/* Takes a pixel to the hand's plane. */
typedef struct {
    vg_spot centre;      /* the pixel that looks at `aim` */
    vg_spot right;       /* millimetres on the hand for a step of one pixel rightwards... */
    vg_spot down;        /* ...and downwards */
    vg_spot tilt;        /* perspective: the relative change of distance for each millimetre */
    float lean, stretch; /* the foreshortening that comes with a tilt */
    float cup, shear;    /* flex: the palm's sides curl in, and its two halves slide along each other */
    float pitch;         /* millimetres between pixels */
} pose;

typedef struct {
    float lamps, room; /* grey levels on the palm */
    vg_spot gradient;  /* of the lamps' light, for each millimetre */
    float grain;       /* the variance of the shot noise for each grey level */
    uint32_t seed;
} lighting;

static pose choose_pose(const vg_hand_scene *scene, const vg_image *frame, float build, vg_random *capture) {
    float sway = scene->steady ? 0 : 1, side = MIN(frame->width, frame->height);
    float scale = build * (scene->scale > 0 ? scene->scale : 1) *
                  (1 + sway * vg_random_between(capture, -0.08f, 0.06f));
    float angle = (scene->rotation + sway * vg_random_between(capture, -12, 12)) * (float)M_PI / 180;
    float mirror = scene->side == VG_SIDE_LEFT ? -1 : 1, pitch = field_of_view / (side * scale);
    pose chosen = {.right = {mirror * pitch * cosf(angle), pitch * sinf(angle)},
                   .down = {mirror * pitch * sinf(angle), -pitch * cosf(angle)},
                   .pitch = pitch};
    chosen.centre.x =
        frame->width * (0.5f + scene->offset_x) + sway * side * vg_random_between(capture, -0.05f, 0.05f);
    chosen.centre.y =
        frame->height * (0.5f + scene->offset_y) + sway * side * vg_random_between(capture, -0.03f, 0.03f);
    chosen.tilt.x = sway * vg_random_between(capture, -9e-4f, 9e-4f);
    chosen.tilt.y = sway * vg_random_between(capture, -8e-4f, 8e-4f);
    chosen.lean = sway * vg_random_between(capture, -0.035f, 0.035f);
    chosen.stretch = 1 + sway * vg_random_between(capture, -0.035f, 0.035f);
    chosen.cup = sway * vg_random_between(capture, 0, 2e-5f);
    chosen.shear = sway * vg_random_between(capture, -8e-4f, 8e-4f);
    return chosen;
}

static lighting choose_lighting(const vg_hand_scene *scene, vg_random *capture) {
    float level = vg_random_between(capture, 125, 175) * (scene->exposure > 0 ? scene->exposure : 1);
    lighting chosen = {level * (1 - CLAMP(scene->dimming, 0, 1)), level * MAX(scene->room_light, 0)};
    chosen.gradient.x = vg_random_between(capture, -2e-3f, 2e-3f);
    chosen.gradient.y = vg_random_between(capture, -1.5e-3f, 1.5e-3f);
    chosen.grain = vg_random_between(capture, 0.004f, 0.009f);
    /* Frames of one capture under different light must not share their noise, or it would subtract away. */
    vg_random noise = vg_random_seeded(vg_random_next(capture) + scene->moment,
                                       (uint64_t)(64 * (chosen.lamps + 7 * chosen.room)));
    chosen.seed = (uint32_t)vg_random_next(&noise);
    return chosen;
}

/* The lamps' light that the hand returns to each pixel of a row, and that of an even light. */
VG_HOT static void look_along_row(const vg_canvas *hand, pose view, vg_spot gradient, int row, int width,
                                  float *restrict lit, float *restrict even) {
    const float *restrict cells = hand->plane.origin;
    int stride = (int)hand->plane.stride;
    float per_mm = 1 / hand->pitch, last_column = hand->plane.width - 1.01f,
          last_row = hand->plane.height - 1.01f;
    float dy = row - view.centre.y;
#pragma omp simd
    for (int i = 0; i < width; i++) {
        float dx = i - view.centre.x;
        float x = dx * view.right.x + dy * view.down.x, y = dx * view.right.y + dy * view.down.y;
        float nearness = 1 / MAX(1 + x * view.tilt.x + y * view.tilt.y, 0.2f);
        x = (x + view.lean * y) * nearness + aim.x;
        y = y * view.stretch * nearness + aim.y;
        float bulge = MIN(x * x, 2500);
        float u = (x + view.cup * x * bulge - VG_CANVAS_LEFT) * per_mm;
        float v = (y + view.shear * bulge - VG_CANVAS_BOTTOM) * per_mm;
        u = MIN(MAX(u, 0), last_column);
        v = MIN(MAX(v, 0), last_row);
        int at = (int)v * stride + (int)u;
        float across = u - (int)u, up = v - (int)v;
        float lower = cells[at] + across * (cells[at + 1] - cells[at]);
        float upper = cells[at + stride] + across * (cells[at + stride + 1] - cells[at + stride]);
        even[i] = lower + up * (upper - lower);
        lit[i] = even[i] * MAX(1 + x * gradient.x + y * gradient.y, 0);
    }
}

/* The sum of a hash's four bytes is nearly normal; this has unit variance. */
VG_INLINE float noise_at(uint32_t index) {
    uint32_t hash = index * 0x9e3779b1;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    hash ^= hash >> 16;
    uint32_t pairs = (hash & 0xff00ff) + (hash >> 8 & 0xff00ff);
    return ((int)((pairs & 0xffff) + (pairs >> 16)) - 510) / 147.8f;
}

/* The background is far from the lamps, but as well lit by the room as the hand is. */
VG_HOT static void expose_row(lighting light, const float *restrict lit, const float *restrict even, int row,
                              int width, uint8_t *restrict pixels) {
    const float black_level = 4, read_variance = 0.4f;
    for (int i = 0; i < width; i++) {
        float level = light.lamps * (0.06f + 0.94f * lit[i]) + light.room * (0.55f + 0.45f * even[i]);
        level += black_level + sqrtf(read_variance + light.grain * level) *
                                   noise_at(light.seed + (uint32_t)(row * width + i));
        pixels[i] = (uint8_t)(int)MIN(MAX(level + 0.5f, 0), 255);
    }
}

static vg_canvas paint(const vg_hand_scene *scene, float pixel, vg_random *person, vg_random *palm,
                       vg_random *capture) {
    /* Skin has no detail that finer cells would show, and coarser ones would lose the small veins. */
    float pitch = CLAMP(1.3f * pixel, 0.45f, 1), blur = CLAMP(scene->blur, 0, 20) / pitch;
    vg_canvas hand = vg_canvas_new(pitch, (int)(3 * blur));
    if (scene->absent)
        return hand;
    float spread = vg_random_between(capture, -0.11f, 0.35f);
    if (scene->steady || scene->spread != 0)
        spread = scene->spread;
    vg_outline outline = vg_outline_new(person, capture, spread);
    vg_skin_paint(&hand, &outline, palm, capture);
    vg_outline_shade(&outline, &hand);
    vg_plane_blur(&hand.plane, blur);
    return hand;
}

vg_image vg_hand_film(const vg_hand_scene *scene, vg_canvas *hand) {
    vg_image frame =
        vg_image_new(scene->width > 0 ? scene->width : 640, scene->height > 0 ? scene->height : 480);
    /* A person's two hands share their proportions and nothing else. */
    vg_random person = vg_random_seeded(scene->identity, 0);
    vg_random palm = vg_random_seeded(scene->identity, scene->side == VG_SIDE_LEFT ? 1 : 2);
    vg_random capture = vg_random_seeded(vg_random_next(&palm), scene->capture);
    pose view = choose_pose(scene, &frame, vg_random_between(&person, 0.92f, 1.02f), &capture);
    lighting light = choose_lighting(scene, &capture);

    if (!hand->plane.storage)
        *hand = paint(scene, view.pitch, &person, &palm, &capture);
    g_autofree float *lit = g_new(float, frame.width), *even = g_new(float, frame.width);
    for (int row = 0; row < frame.height; row++) {
        look_along_row(hand, view, light.gradient, row, frame.width, lit, even);
        expose_row(light, lit, even, row, frame.width, frame.pixels + (size_t)row * frame.width);
    }
    return frame;
}

vg_image vg_hand_draw(const vg_hand_scene *scene) {
    g_auto(vg_canvas) hand = {0};
    return vg_hand_film(scene, &hand);
}
