/* Shows synthetic people in turn, one to a visit: their hands, or simulated prints of them. */
#include "common/spoof/spoof.h"
#include "services/capture/drivers/driver.h"
#include "services/capture/settings.h"
#include "services/capture/synthetic_hand.h"

#include <stdatomic.h>
#include <string.h>

enum {
    SMALLEST_SIDE = 64,
    USUAL_EXPOSURE_US = 8000,
    LONGEST_EXPOSURE_US = 20000,
    READOUT_US = 10000, /* what 1280x960 pixels take on gigabit Ethernet */
};

static const float LAMP_DISTANCE_MM = 150, FRAME_HEIGHT_MM = 226;

typedef struct {
    GArray *people; /* of uint64_t */
    vg_hand_scene scene;
    bool spoofed;
    vg_spoof_kind spoof;
    uint64_t seed;
    int visits, linger;
    bool approach;
    double fps, room_light, flicker, tremor, exposure_us;
    _Atomic float lamp;

    uint64_t visit;
    int frames, leaves_at; /* counted within the visit; the second is 0 until the hand is asked to go */
    int adjustments;
    vg_canvas hand;
    vg_image fake;
    vg_random chance;
    float drift[3]; /* millimetres rightwards, downwards and away */
} simulator;

static vg_status parse_people(const char *text, GArray *people) {
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++) {
        uint64_t person = 0;
        VG_TRY(vg_parse_whole("people", g_strstrip(*word), 0, UINT32_MAX, &person));
        g_array_append_val(people, person);
    }
    return people->len ? vg_ok()
                       : vg_fail(VG_INVALID_ARGUMENT, "people: give at least one number, as in 1,2,3");
}

static vg_status parse_hand(const char *text, vg_side *side) {
    for (*side = VG_SIDE_LEFT; *side <= VG_SIDE_RIGHT; ++*side)
        if (!strcmp(text, vg_side_name(*side)))
            return vg_ok();
    return vg_fail(VG_INVALID_ARGUMENT, "hand: \"%s\" is neither left nor right", text);
}

static vg_status parse_present(const char *text, simulator *camera) {
    camera->scene.absent = !strcmp(text, "nothing");
    camera->spoofed = !camera->scene.absent && strcmp(text, "live") != 0;
    if (!camera->spoofed)
        return vg_ok();
    return vg_within("present is live, nothing or an attack", vg_spoof_named(text, &camera->spoof));
}

static vg_status parse_size(GHashTable *settings, vg_hand_scene *scene) {
    scene->width = 640;
    scene->height = 480;
    VG_TRY(vg_setting_whole(settings, "width", SMALLEST_SIDE, VG_IMAGE_MAX_SIDE, &scene->width));
    VG_TRY(vg_setting_whole(settings, "height", SMALLEST_SIDE, VG_IMAGE_MAX_SIDE, &scene->height));
    return vg_within("width and height", vg_image_check_size(scene->width, scene->height));
}

static vg_status parse_behaviour(GHashTable *settings, simulator *camera) {
    camera->visits = INT_MAX;
    VG_TRY(vg_setting_whole(settings, "visits", 0, INT_MAX, &camera->visits));
    VG_TRY(vg_setting_flag(settings, "approach", &camera->approach));
    VG_TRY(vg_setting_whole(settings, "linger", 0, 10000, &camera->linger));
    VG_TRY(vg_setting_real(settings, "tremor", 0, 50, &camera->tremor));
    VG_TRY(vg_setting_real(settings, "room_light", 0, 20, &camera->room_light));
    VG_TRY(vg_setting_real(settings, "flicker", 0, 1, &camera->flicker));
    return vg_setting_real(settings, "fps", 1, 1000, &camera->fps);
}

static vg_status open_simulator(void *state, GHashTable *settings, vg_camera_info *info) {
    simulator *camera = state;
    camera->people = g_array_new(false, false, sizeof(uint64_t));
    VG_TRY(parse_people(vg_setting(settings, "people", "1"), camera->people));
    VG_TRY(parse_hand(vg_setting(settings, "hand", "right"), &camera->scene.side));
    VG_TRY(parse_present(vg_setting(settings, "present", "live"), camera));
    VG_TRY(parse_size(settings, &camera->scene));
    VG_TRY(parse_behaviour(settings, camera));
    VG_TRY(vg_parse_whole("seed", vg_setting(settings, "seed", "0"), 0, UINT32_MAX, &camera->seed));
    camera->chance = vg_random_seeded(camera->seed, 0);
    camera->lamp = 1;
    camera->exposure_us = USUAL_EXPOSURE_US;
    *info = (vg_camera_info){"simulator",
                             "grey",
                             camera->scene.width,
                             camera->scene.height,
                             camera->fps,
                             .exposure_us = USUAL_EXPOSURE_US,
                             .least_exposure_us = 100,
                             .most_exposure_us = LONGEST_EXPOSURE_US,
                             .lamp = true,
                             .simulated = true};
    return vg_ok();
}

static void light_scene(simulator *camera, vg_hand_scene *scene) {
    float nearness = LAMP_DISTANCE_MM / MAX(LAMP_DISTANCE_MM + camera->drift[2], LAMP_DISTANCE_MM / 2);
    float room = camera->room_light * (1 + camera->flicker * vg_random_between(&camera->chance, -1, 1));
    scene->exposure = (float)(camera->exposure_us / USUAL_EXPOSURE_US) * nearness * nearness;
    scene->room_light = room / (nearness * nearness);
    scene->dimming = 1 - camera->lamp;
}

/* Paper returns the light that falls on it; a screen gives its own. */
static vg_image show_fake(simulator *camera, const vg_hand_scene *posed, const vg_hand_scene *lit) {
    if (!camera->fake.pixels) {
        g_auto(vg_image) hand = vg_hand_draw(posed);
        camera->fake =
            vg_spoof_simulate(vg_image_view(&hand), camera->spoof, posed->capture ^ posed->identity << 16);
    }
    float factor =
        lit->exposure * (camera->spoof == VG_SPOOF_SCREEN ? 1 : 1 - lit->dimming + lit->room_light);
    uint8_t shown[256];
    for (int level = 0; level < 256; level++)
        shown[level] = (uint8_t)MIN(level * factor + 0.5f, 255);
    vg_image image = vg_image_copy(vg_image_view(&camera->fake));
    for (size_t i = 0; i < (size_t)image.width * image.height; i++)
        image.pixels[i] = shown[image.pixels[i]];
    return image;
}

static vg_image photograph(simulator *camera) {
    vg_hand_scene posed = camera->scene;
    posed.identity = g_array_index(camera->people, uint64_t, camera->visit % camera->people->len);
    posed.capture = (camera->seed << 32) + camera->visit;
    vg_hand_scene scene = posed;
    light_scene(camera, &scene);
    int frame = camera->frames++;
    scene.moment = (uint32_t)frame;
    scene.absent |=
        camera->visit >= (uint64_t)camera->visits || (camera->leaves_at && frame >= camera->leaves_at);
    if (scene.absent || (camera->approach && camera->adjustments < 2)) {
        /* An approaching hand is too far away until it is told, and then off to one side. */
        scene.steady = true;
        scene.scale = camera->adjustments ? 1 : 0.2f;
        scene.offset_x = camera->adjustments ? 0.5f : 0;
        return vg_hand_draw(&scene);
    }
    scene.offset_x = camera->drift[0] / FRAME_HEIGHT_MM * scene.height / scene.width;
    scene.offset_y = camera->drift[1] / FRAME_HEIGHT_MM;
    for (int axis = 0; axis < 3; axis++)
        camera->drift[axis] = 0.9f * camera->drift[axis] + camera->tremor * vg_random_normal(&camera->chance);
    return camera->spoofed ? show_fake(camera, &posed, &scene) : vg_hand_film(&scene, &camera->hand);
}

/* With a frame rate it is a free-running camera with a global shutter, and takes as long as one. */
static vg_status grab_simulator(void *state, int64_t not_before_us, vg_frame *frame) {
    simulator *camera = state;
    int64_t period = camera->fps > 0 ? (int64_t)(G_USEC_PER_SEC / camera->fps) : 1;
    frame->time_us = (MAX(frame->time_us, not_before_us) + period - 1) / period * period;
    vg_sleep_until(frame->time_us);
    frame->light = camera->lamp;
    frame->image = photograph(camera);
    if (camera->fps > 0)
        vg_sleep_until(frame->time_us + (int64_t)camera->exposure_us + READOUT_US);
    return vg_ok();
}

static void end_visit(simulator *camera) {
    camera->visit += camera->frames > 0;
    camera->frames = camera->leaves_at = camera->adjustments = 0;
    memset(camera->drift, 0, sizeof camera->drift);
    vg_canvas_clear(&camera->hand);
    vg_image_clear(&camera->fake);
}

static void cue_simulator(void *state, vg_cue cue) {
    simulator *camera = state;
    if (cue == VG_CUE_PRESENT || (cue == VG_CUE_ADJUST && camera->leaves_at))
        end_visit(camera);
    else if (cue == VG_CUE_ADJUST)
        camera->adjustments = MIN(camera->adjustments + 1, 2);
    else if (!camera->leaves_at)
        camera->leaves_at = MAX(camera->frames + camera->linger, 1);
}

static vg_status expose_simulator(void *state, double *exposure_us) {
    ((simulator *)state)->exposure_us = *exposure_us;
    return vg_ok();
}

static void dim_simulator(void *state, float level) {
    ((simulator *)state)->lamp = level;
}

static void close_simulator(void *state) {
    simulator *camera = state;
    end_visit(camera);
    g_array_unref(camera->people);
}

const vg_camera_driver vg_simulator_driver = {
    .name = "simulator",
    .keys = (const char *const[]){"people", "hand", "present", "width", "height", "seed", "fps", "room_light",
                                  "flicker", "tremor", "visits", "approach", "linger", NULL},
    .state_size = sizeof(simulator),
    .open = open_simulator,
    .close = close_simulator,
    .grab = grab_simulator,
    .set_exposure = expose_simulator,
    .dim = dim_simulator,
    .cue = cue_simulator,
};
