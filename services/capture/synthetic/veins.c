/* Veins grow as meandering walks from the wrist, from the webs and from within the palm. They fork into finer
 * ones, and one that runs into another joins it, which closes the loops (anastomoses) of a real palm. */
#include "services/capture/synthetic/veins.h"

enum {
    MOST_VEINS = 160,
    PLOT = 3,   /* veins that pass through one square of this many millimetres join */
    PLOTS = 44, /* on each side of the bed in which they grow, centred on the palm */
};

static const float stride = 2, finest = 0.3f;

typedef struct {
    vg_spot at;
    float course;  /* the heading that it meanders about */
    float calibre; /* 1 for the largest */
    float depth;   /* 0 just under the skin, 1 almost out of sight */
    int parent;
} shoot;

typedef struct {
    vg_canvas *canvas;
    vg_random *random;
    float contrast, width, meander, forking;
    shoot shoots[MOST_VEINS + 1]; /* from 1, so that 0 means no vein */
    int count;
    struct plot {
        vg_spot at;
        int vein;
    } plots[PLOTS][PLOTS];
} bed;

static void plant(bed *veins, shoot young) {
    if (veins->count < MOST_VEINS && young.calibre > finest)
        veins->shoots[++veins->count] = young;
}

static struct plot *plot_at(bed *veins, vg_spot at) {
    float column = at.x / PLOT + PLOTS / 2.0f, row = at.y / PLOT + PLOTS / 2.0f;
    return MIN(column, row) >= 0 && MAX(column, row) < PLOTS ? &veins->plots[(int)row][(int)column] : NULL;
}

/* Tissue scatters light, so a vein has a halo, and a deeper one looks wider and fainter. */
static void extend(bed *veins, shoot *vein, vg_spot to) {
    float sigma = veins->width * (0.3f + 0.55f * vein->calibre) * (1 + 0.9f * vein->depth);
    float peak = veins->contrast * (0.25f + 0.75f * vein->calibre) * (1 - 0.75f * vein->depth);
    vg_canvas_line(veins->canvas, vein->at, to, sigma, 0.62f * peak);
    vg_canvas_line(veins->canvas, vein->at, to, 2.6f * sigma, 0.55f * peak);
    vein->at = to;
}

/* By Murray's law the cubes of the two calibres add up to that of the vein before the fork. */
static void fork_vein(bed *veins, shoot *vein, int number, float heading) {
    float share = vg_random_between(veins->random, 0.08f, 0.45f);
    float turn = vg_random_between(veins->random, 0.5f, 1.3f) * (vg_random_below(veins->random, 2) ? 1 : -1);
    plant(veins, (shoot){vein->at, heading + turn, vein->calibre * cbrtf(share), vein->depth, number});
    vein->calibre *= cbrtf(1 - share);
    vein->course -= share * turn;
}

static void grow(bed *veins, int number) {
    vg_random *random = veins->random;
    shoot vein = veins->shoots[number];
    float stray = 0, bend = 0;
    int steps = (int)(vein.calibre * vg_random_between(random, 35, 75));
    for (int step = 0; step < steps && vein.calibre > finest; step++) {
        bend = 0.55f * bend + veins->meander * vg_random_between(random, -1, 1);
        stray = 0.82f * stray + bend;
        vein.depth += vg_random_between(random, -0.14f, 0.14f);
        vein.depth = CLAMP(vein.depth, 0, 1);
        vg_spot next = vg_spot_step(vein.at, vein.course + stray, stride);
        struct plot *plot = plot_at(veins, next);
        if (!plot)
            return;
        bool meets = plot->vein && plot->vein != number && (step > 3 || plot->vein != vein.parent);
        /* The others pass over or under. */
        if (meets && vg_random_below(random, 3)) {
            extend(veins, &vein, plot->at);
            return;
        }
        extend(veins, &vein, next);
        *plot = (struct plot){next, number};
        if (vg_random_between(random, 0, 1) < veins->forking)
            fork_vein(veins, &vein, number, vein.course + stray);
    }
}

static shoot trunk(vg_random *random, vg_spot at, float course) {
    shoot vein = {.at = at, .course = course + vg_random_between(random, -0.45f, 0.45f)};
    vein.calibre = vg_random_between(random, 0.65f, 1.1f);
    vein.depth = vg_random_between(random, 0, 0.8f);
    return vein;
}

static void plant_trunks(bed *veins, const vg_outline *outline) {
    vg_random *random = veins->random;
    /* Trunks that surface anywhere keep palms from sharing a layout. Each runs both ways. */
    for (uint32_t i = 4 + vg_random_below(random, 3); i > 0; i--) {
        vg_spot at;
        at.x = vg_random_between(random, -34, 38);
        at.y = vg_random_between(random, -30, 38);
        shoot vein = trunk(random, at, i % 3 ? at.x / 70 : (float)M_PI_2);
        plant(veins, vein);
        vein.course += (float)M_PI;
        vein.parent = veins->count;
        plant(veins, vein);
    }
    for (int i = 0; i < VG_DIGITS; i++) {
        vg_spot at = outline->digits[i].root;
        at.x += vg_random_between(random, -11, 11);
        at.y += 8;
        plant(veins, trunk(random, at, (float)M_PI + at.x / 90));
    }
    for (int i = 0; i < 4; i++) {
        float x = -24 + 12 * i + vg_random_between(random, 0, 12);
        plant(veins, trunk(random, (vg_spot){x, -64}, x / 50));
    }
}

void vg_veins_paint(vg_canvas *canvas, const vg_outline *outline, vg_random *palm, float contrast) {
    g_autofree bed *veins = g_new0(bed, 1);
    veins->canvas = canvas;
    veins->random = palm;
    veins->contrast = contrast;
    veins->width = vg_random_between(palm, 0.8f, 1.25f);
    veins->meander = vg_random_between(palm, 0.22f, 0.42f);
    veins->forking = vg_random_between(palm, 0.11f, 0.19f);
    plant_trunks(veins, outline);
    for (int number = 1; number <= veins->count; number++)
        grow(veins, number);
}
