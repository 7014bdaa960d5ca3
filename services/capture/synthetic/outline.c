#include "services/capture/synthetic/outline.h"

#include "common/base/simd.h"

static const vg_outline average = {
    .palm = {{{-15, -28}, -0.23f, 44, 25, 21},
             {{0, -24}, 0.05f, 52, 25, 22},
             {{15, -31}, 0.15f, 56, 23, 19.5f},
             {{18, -35}, 0.98f, 38, 23, 12},
             {{-1, -54}, (float)M_PI, 90, 25, 30}},
    .digits = {{{-35, 24}, -0.38f, 60, 9.4f, 6.4f},
               {{-14, 38}, -0.14f, 75, 10, 6.9f},
               {{8, 42}, 0.02f, 80, 10.1f, 7.1f},
               {{29.5f, 38}, 0.21f, 73, 10.5f, 7},
               {{48, -15}, 0.76f, 53, 12.5f, 8.4f}},
};

/* How far each digit turns for a spread of 1. At -1 the fingers touch. */
static const float splay[VG_DIGITS] = {-0.63f, -0.26f, 0, 0.31f, 0.4f};

static vg_limb vary(vg_limb limb, vg_random *person, float breadth, float length, float girth) {
    limb.root.x = limb.root.x * breadth + vg_random_between(person, -0.6f, 0.6f);
    limb.root.y += vg_random_between(person, -1.8f, 1.8f);
    limb.heading += vg_random_between(person, -0.025f, 0.025f);
    limb.length *= length * vg_random_between(person, 0.97f, 1.03f);
    limb.root_radius *= girth * vg_random_between(person, 0.97f, 1.03f);
    limb.tip_radius *= girth * vg_random_between(person, 0.96f, 1.04f);
    return limb;
}

vg_outline vg_outline_new(vg_random *person, vg_random *pose, float spread) {
    float breadth = vg_random_between(person, 0.98f, 1.12f), length = vg_random_between(person, 0.9f, 1.03f);
    float girth = breadth * vg_random_between(person, 0.92f, 1.03f);
    vg_outline outline;
    for (int i = 0; i < VG_PALM_LIMBS; i++)
        outline.palm[i] = vary(average.palm[i], person, breadth, 1, breadth);
    spread = CLAMP(spread, -1, 1);
    for (int i = 0; i < VG_DIGITS; i++) {
        outline.digits[i] = vary(average.digits[i], person, breadth, length, girth);
        /* Fingers open less far than they close, and closed ones cannot stray. */
        outline.digits[i].heading += splay[i] * (spread > 0 ? 0.45f * spread : spread) +
                                     MIN(1 + spread, 1) * vg_random_between(pose, -0.03f, 0.03f);
    }
    outline.digits[VG_DIGITS - 1].heading += vg_random_between(pose, -0.15f, 0.1f);
    return outline;
}

/* Skin this far inside the outline faces the camera squarely. */
static const float rim = 13;

/* The larger of two depths, swollen where they are within `fillet` of each other: this makes the webs. */
VG_INLINE float blend(float a, float b, float fillet) {
    float overlap = MAX(fillet - fabsf(a - b), 0);
    return MAX(a, b) + overlap * overlap * (0.25f / fillet);
}

/* Raises `depth`, the distance inside the outline along one row, by a limb blended into `body`. */
VG_HOT static void add_limb(const vg_canvas *canvas, float y, vg_limb limb, vg_spot axis, float fillet,
                            const float *body, float *depth) {
    float reach = MAX(limb.root_radius, limb.tip_radius) + fillet, pitch = canvas->pitch;
    vg_spot tip = {limb.root.x + axis.x * limb.length, limb.root.y + axis.y * limb.length};
    if (y < MIN(limb.root.y, tip.y) - reach || y > MAX(limb.root.y, tip.y) + reach)
        return;
    int first = MAX((int)((MIN(limb.root.x, tip.x) - reach - VG_CANVAS_LEFT) / pitch), 0);
    int end = MIN((int)((MAX(limb.root.x, tip.x) + reach - VG_CANVAS_LEFT) / pitch), canvas->plane.width);
    float dy = y - limb.root.y, taper = (limb.tip_radius - limb.root_radius) / limb.length;
#pragma omp simd
    for (int column = first; column < end; column++) {
        float dx = VG_CANVAS_LEFT + column * pitch - limb.root.x;
        float along = MIN(MAX(dx * axis.x + dy * axis.y, 0), limb.length);
        float off_x = dx - along * axis.x, off_y = dy - along * axis.y;
        float inside = limb.root_radius + taper * along - sqrtf(off_x * off_x + off_y * off_y);
        depth[column] = MAX(depth[column], blend(body[column], inside, fillet));
    }
}

VG_HOT static void shade_row(float *restrict cells, const float *restrict depth, int columns, float pitch,
                             float brightness, float detail) {
    for (int column = 0; column < columns; column++) {
        float cover = MIN(MAX(0.5f + depth[column] / (1.5f * pitch), 0), 1);
        float slope = MAX(1 - depth[column] / rim, 0), facing = 1 - 0.5f * slope * slope * slope;
        /* (1 - a/2)^2 stands in for Beer and Lambert's exp(-a). */
        float passed = MAX(1 - 0.5f * detail * cells[column], 0);
        cells[column] = brightness * cover * facing * passed * passed;
    }
}

void vg_outline_shade(const vg_outline *outline, vg_canvas *canvas) {
    vg_spot palm_axes[VG_PALM_LIMBS], digit_axes[VG_DIGITS];
    for (int i = 0; i < VG_PALM_LIMBS; i++)
        palm_axes[i] = vg_spot_step((vg_spot){0}, outline->palm[i].heading, 1);
    for (int i = 0; i < VG_DIGITS; i++)
        digit_axes[i] = vg_spot_step((vg_spot){0}, outline->digits[i].heading, 1);
    g_autofree float *palm = g_new0(float, canvas->plane.width), *hand = g_new0(float, canvas->plane.width);
    for (int row = 0; row < canvas->plane.height; row++) {
        float y = VG_CANVAS_BOTTOM + row * canvas->pitch;
        for (int column = 0; column < canvas->plane.width; column++)
            palm[column] = hand[column] = -100;
        for (int i = 0; i < VG_PALM_LIMBS; i++)
            add_limb(canvas, y, outline->palm[i], palm_axes[i], 7, palm, palm);
        for (int column = 0; column < canvas->plane.width; column++)
            hand[column] = palm[column];
        /* Each digit blends with the palm alone, so that neighbours never fuse. */
        for (int i = 0; i < VG_DIGITS; i++)
            add_limb(canvas, y, outline->digits[i], digit_axes[i], i == VG_DIGITS - 1 ? 10 : 5, palm, hand);
        /* The lamps aim at the palm. The bottom row is plain, because the forearm repeats it for ever. */
        float brightness = 1 / (1 + y * y * (y < 0 ? 7e-5f : 2e-5f));
        shade_row(vg_plane_row(&canvas->plane, row), hand, canvas->plane.width, canvas->pitch, brightness,
                  MIN((y - VG_CANVAS_BOTTOM) / 15, 1));
    }
}
