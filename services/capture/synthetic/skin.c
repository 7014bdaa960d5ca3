#include "services/capture/synthetic/skin.h"

#include "services/capture/synthetic/veins.h"

static vg_spot near(vg_random *random, vg_spot spot, float reach) {
    spot.x += vg_random_between(random, -reach, reach);
    spot.y += vg_random_between(random, -reach, reach);
    return spot;
}

/* A quadratic Bezier curve that fades towards its end. */
static void paint_curve(vg_canvas *canvas, const vg_spot points[3], float sigma, float peak) {
    enum {
        PIECES = 10
    };
    vg_spot from = points[0];
    for (int i = 1; i <= PIECES; i++) {
        float t = (float)i / PIECES, a = (1 - t) * (1 - t), b = 2 * t * (1 - t), c = t * t;
        vg_spot to = {a * points[0].x + b * points[1].x + c * points[2].x,
                      a * points[0].y + b * points[1].y + c * points[2].y};
        vg_canvas_line(canvas, from, to, sigma, peak * (1 - 0.7f * c));
        from = to;
    }
}

/* The skin beside a crease slopes into it, so that one bank is shaded and the other lit. */
static void paint_fold(vg_canvas *canvas, const vg_spot points[3], float shade) {
    const float bank = 3;
    float across = atan2f(points[2].x - points[0].x, points[2].y - points[0].y) - (float)M_PI_2;
    for (int side = -1; side <= 1; side += 2) {
        vg_spot beside[3];
        for (int i = 0; i < 3; i++)
            beside[i] = vg_spot_step(points[i], across, side * bank);
        paint_curve(canvas, beside, bank, side * shade);
    }
}

/* In infrared a crease is faint, and is pale as often as dark: it holds little blood, but casts a shadow.
 * How deeply it folds depends on how the hand is held. */
static void paint_creases(vg_canvas *canvas, vg_random *palm, vg_random *capture) {
    static const struct {
        vg_spot points[3];
        float shade;
    } principal[] = {
        {{{-44, 14}, {-5, 16}, {16, 38}}, 0.01f},   /* distal transverse */
        {{{43, 18}, {5, 14}, {-28, -8}}, 0.01f},    /* proximal transverse */
        {{{40, 14}, {4, 2}, {2, -50}}, 0.035f},     /* around the ball of the thumb */
        {{{46, 0}, {36, -8}, {38, -34}}, 0.02f},    /* at the root of the thumb */
        {{{-32, -56}, {0, -52}, {32, -58}}, 0.03f}, /* wrist */
    };
    float strength = vg_random_between(capture, 0.015f, 0.05f);
    for (size_t i = 0; i < G_N_ELEMENTS(principal); i++) {
        vg_spot points[3];
        for (int j = 0; j < 3; j++)
            points[j] = near(palm, principal[i].points[j], j ? 8 : 5);
        paint_curve(canvas, points, 0.45f, strength * vg_random_between(palm, -0.8f, 1.2f));
        float habit = vg_random_between(palm, 0, 2);
        paint_fold(canvas, points, principal[i].shade * (habit + vg_random_between(capture, -1, 1)));
    }
    for (uint32_t i = 20 + vg_random_below(palm, 40); i > 0; i--) {
        vg_spot from = near(palm, (vg_spot){4, -2}, 42), to = near(palm, from, 13);
        float peak = strength * vg_random_between(palm, -0.5f, 0.6f);
        vg_canvas_line(canvas, from, to, 0.35f, peak * vg_random_between(capture, 0, 2));
    }
}

/* The palmar aponeurosis: pale and dark bands that fan out from the wrist, and stand out as it tightens. */
static void paint_tendons(vg_canvas *canvas, vg_random *palm, vg_random *capture) {
    for (int i = 0; i < 8; i++) {
        vg_spot points[3] = {near(palm, (vg_spot){-4, -45}, 7)};
        float heading = vg_random_between(palm, -0.45f, 0.5f), sigma = vg_random_between(palm, 1, 3);
        points[1] = vg_spot_step(points[0], heading / 2, 38);
        points[2] = vg_spot_step(points[0], heading, 75);
        float peak = vg_random_between(palm, -0.035f, 0.025f);
        paint_curve(canvas, points, sigma, peak * vg_random_between(capture, 0.3f, 1.7f));
    }
}

static vg_spot on_limb(vg_limb limb, float along, float across) {
    return vg_spot_step(vg_spot_step(limb.root, limb.heading, along * limb.length),
                        limb.heading + (float)M_PI_2, across * limb.root_radius);
}

/* Blood pools at the joints, and a vein zigzags between them. */
static void paint_digit(vg_canvas *canvas, vg_limb digit, vg_random *palm) {
    for (int joint = 0; joint < 3; joint++) {
        float along = 0.16f + 0.3f * joint + vg_random_between(palm, -0.03f, 0.03f);
        vg_spot from = on_limb(digit, along, -1), to = on_limb(digit, along, 1);
        vg_canvas_line(canvas, from, to, 0.5f, vg_random_between(palm, 0.02f, 0.08f));
        vg_canvas_line(canvas, from, to, 2.5f, vg_random_between(palm, 0.02f, 0.1f));
    }
    vg_spot from = on_limb(digit, 0.15f, 0);
    for (int i = 2; i <= 8; i++) {
        vg_spot to = on_limb(digit, i / 8.0f, vg_random_between(palm, -0.55f, 0.55f));
        vg_canvas_line(canvas, from, to, 0.9f, vg_random_between(palm, 0, 0.05f));
        from = to;
    }
}

/* A mound is bright on the side that faces the light and dark on the other. */
static void paint_relief(vg_canvas *canvas, vg_random *palm, vg_random *capture) {
    static const struct {
        vg_spot centre;
        float sigma, absorbance;
    } mounds[] = {{{24, -22}, 12, 0.07f}, {{-25, -18}, 11, -0.03f}, {{-2, -12}, 8, -0.06f},
                  {{-22, 28}, 6, -0.03f}, {{20, 33}, 6, -0.03f},    {{38, 6}, 7, 0.08f}};
    vg_spot light = near(capture, (vg_spot){0}, 0.05f);
    for (size_t i = 0; i < G_N_ELEMENTS(mounds); i++) {
        vg_spot centre = near(palm, mounds[i].centre, 6);
        float sigma = mounds[i].sigma, absorbance = mounds[i].absorbance * vg_random_between(palm, 0, 2);
        vg_canvas_dab(canvas, centre, sigma, absorbance + light.x + light.y);
        vg_canvas_dab(canvas, (vg_spot){centre.x + sigma / 2, centre.y}, sigma, -light.x);
        vg_canvas_dab(canvas, (vg_spot){centre.x, centre.y + sigma / 2}, sigma, -light.y);
    }
}

void vg_skin_paint(vg_canvas *canvas, const vg_outline *outline, vg_random *palm, vg_random *capture) {
    float veins = 0.057f * expf(vg_random_between(palm, 0, 0.8f)),
          mottling = vg_random_between(palm, 0.7f, 1.3f);
    vg_veins_paint(canvas, outline, palm, veins * vg_random_between(capture, 0.8f, 1.2f));
    paint_creases(canvas, palm, capture);
    paint_tendons(canvas, palm, capture);
    for (int i = 0; i < VG_DIGITS; i++)
        paint_digit(canvas, outline->digits[i], palm);
    paint_relief(canvas, palm, capture);
    vg_canvas_mottle(canvas, palm, 9, 0.02f * mottling);
    vg_canvas_mottle(canvas, palm, 3.5f, 0.009f * mottling);
    vg_canvas_mottle(canvas, palm, 1.3f, 0.006f * mottling);
    /* The flow of blood under the skin changes from one visit to the next. */
    vg_canvas_mottle(canvas, capture, 12, 0.02f);
    vg_canvas_mottle(canvas, capture, 4, 0.008f);
}
