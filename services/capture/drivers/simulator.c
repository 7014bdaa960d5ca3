/* Shows synthetic people in turn, one to a frame: their hands, or simulated prints of them. */
#include "common/spoof/spoof.h"
#include "services/capture/drivers/driver.h"
#include "services/capture/synthetic_hand.h"

#include <inttypes.h>
#include <string.h>

enum {
    SMALLEST_SIDE = 64
};

typedef struct {
    GArray *people; /* of uint64_t */
    vg_hand_scene scene;
    bool spoofed;
    vg_spoof_kind spoof;
    uint64_t seed, frames;
} simulator;

static const char *setting(GHashTable *settings, const char *key, const char *otherwise) {
    const char *text = g_hash_table_lookup(settings, key);
    return text ? text : otherwise;
}

static vg_status parse_number(const char *key, const char *text, uint64_t least, uint64_t most,
                              uint64_t *number) {
    if (!g_ascii_string_to_unsigned(text, 10, least, most, number, NULL))
        return vg_fail(VG_INVALID_ARGUMENT, "%s: \"%s\" is not a whole number from %" PRIu64 " to %" PRIu64,
                       key, text, least, most);
    return vg_ok();
}

static vg_status parse_people(const char *text, GArray *people) {
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++) {
        uint64_t person = 0;
        VG_TRY(parse_number("people", g_strstrip(*word), 0, UINT32_MAX, &person));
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
    uint64_t width = 0, height = 0;
    VG_TRY(
        parse_number("width", setting(settings, "width", "640"), SMALLEST_SIDE, VG_IMAGE_MAX_SIDE, &width));
    VG_TRY(parse_number("height", setting(settings, "height", "480"), SMALLEST_SIDE, VG_IMAGE_MAX_SIDE,
                        &height));
    scene->width = (int)width;
    scene->height = (int)height;
    return vg_within("width and height", vg_image_check_size(scene->width, scene->height));
}

static vg_status open_simulator(void *state, GHashTable *settings) {
    simulator *camera = state;
    camera->people = g_array_new(false, false, sizeof(uint64_t));
    VG_TRY(parse_people(setting(settings, "people", "1"), camera->people));
    VG_TRY(parse_hand(setting(settings, "hand", "right"), &camera->scene.side));
    VG_TRY(parse_present(setting(settings, "present", "live"), camera));
    VG_TRY(parse_size(settings, &camera->scene));
    return parse_number("seed", setting(settings, "seed", "0"), 0, UINT32_MAX, &camera->seed);
}

static vg_status grab_simulator(void *state, vg_frame *frame) {
    simulator *camera = state;
    vg_hand_scene scene = camera->scene;
    scene.identity = g_array_index(camera->people, uint64_t, camera->frames % camera->people->len);
    scene.capture = (camera->seed << 32) + camera->frames++;
    g_auto(vg_image) hand = vg_hand_draw(&scene);
    frame->image = camera->spoofed ? vg_spoof_simulate(vg_image_view(&hand), camera->spoof,
                                                       scene.capture ^ scene.identity << 16)
                                   : vg_image_copy(vg_image_view(&hand));
    frame->light = 1;
    return vg_ok();
}

static void close_simulator(void *state) {
    simulator *camera = state;
    g_array_unref(camera->people);
}

const vg_camera_driver vg_simulator_driver = {
    .name = "simulator",
    .keys = (const char *const[]){"people", "hand", "present", "width", "height", "seed", NULL},
    .state_size = sizeof(simulator),
    .open = open_simulator,
    .grab = grab_simulator,
    .close = close_simulator,
};
