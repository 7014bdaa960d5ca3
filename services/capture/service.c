#include "services/capture/service.h"

#include "common/image/warp.h"
#include "common/log/log.h"
#include "common/message/convert.h"
#include "services/capture/reader.h"

enum {
    /* Enough to measure a palm's brightness in, and a sixtieth of a megapixel frame to send. */
    CHALLENGE_PIXELS = 20000
};

G_STATIC_ASSERT((int)VG_WANT_REMOVAL == (int)PB_WANT_REMOVAL &&
                (int)VG_WANT_ANY_FRAME == (int)PB_WANT_ANY_FRAME);

static vg_status find_reader(vg_call *call, const char *name, vg_reader **reader) {
    if (!(*reader = g_hash_table_lookup(vg_call_state(call), name)))
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the capture service has no [device %s] with a driver: add it, and restart", name);
    return vg_ok();
}

static vg_status read_levels(const float *levels, size_t count, vg_challenge *challenge) {
    if (count < 2 || count > VG_CHALLENGE_MOST_LEVELS)
        return vg_fail(VG_INVALID_ARGUMENT, "a challenge has from 2 to %d levels", VG_CHALLENGE_MOST_LEVELS);
    challenge->count = count;
    memcpy(challenge->levels, levels, count * sizeof *levels);
    return vg_ok();
}

static PbChallengeFrames *challenge_frames(vg_arena *arena, const vg_capture *taken) {
    PbChallengeFrames *message = vg_new(arena, PbChallengeFrames);
    int factor = vg_shrink_factor(vg_image_view(&taken->best), CHALLENGE_PIXELS);
    message->shrink = (uint32_t)factor;
    for (size_t i = 0; i < taken->count; i++)
        vg_append(arena, message, frames,
                  vg_raw_image_new(arena, vg_image_shrink(vg_image_view(&taken->frames[i].image), factor)));
    return message;
}

static void answer(vg_arena *arena, vg_capture *taken, PbCaptureResponse *out) {
    if ((out->advice = (PbAdvice)taken->advice))
        return;
    out->unlit = taken->unlit;
    out->switched = taken->kind == VG_CHALLENGE_SWITCHED;
    if (taken->challenged)
        out->challenge = challenge_frames(arena, taken);
    PbFrame *frame = vg_new(arena, PbFrame);
    frame->image_case = PbFrame_case(IMAGE_RAW);
    frame->raw = vg_raw_image_new(arena, taken->best);
    taken->best = (vg_image){0};
    out->presentation = vg_new(arena, PbPresentation);
    vg_append(arena, out->presentation, frames, frame);
}

static vg_status check_call(void *call) {
    return vg_call_check(call);
}

static vg_status capture(vg_call *call, const void *request, void *response) {
    const PbCaptureRequest *in = request;
    vg_reader *reader;
    VG_TRY(find_reader(call, in->device, &reader));
    vg_challenge challenges[VG_CHALLENGE_KINDS];
    if (in->n_graded_levels) {
        VG_TRY(read_levels(in->graded_levels, in->n_graded_levels, &challenges[VG_CHALLENGE_GRADED]));
        VG_TRY(read_levels(in->switched_levels, in->n_switched_levels, &challenges[VG_CHALLENGE_SWITCHED]));
    }
    vg_capture_order order = {.want = (vg_want)in->want,
                              .challenges = in->n_graded_levels ? challenges : NULL,
                              .wait_ms = (int)MIN(in->wait_ms, INT_MAX),
                              .guided = in->guided,
                              .shown = (vg_advice)in->shown,
                              .holder = *in->holder ? in->holder : NULL,
                              .turn = in->turn,
                              .keep = in->keep,
                              .check = check_call,
                              .context = call};
    g_auto(vg_capture) taken = {0};
    VG_TRY(vg_reader_capture(reader, &order, &taken));
    answer(vg_call_arena(call), &taken, response);
    return vg_ok();
}

void vg_reader_report(vg_reader *reader, vg_arena *arena, PbExamineResponse *out) {
    vg_reader_health health = vg_reader_examine(reader);
    const vg_camera_info *camera = &health.camera;
    *out = (PbExamineResponse){
        out->base,
        .busy = health.busy,
        .camera_fault = vg_arena_text(arena, health.camera_fault.message),
        .light_fault = vg_arena_text(arena, health.light_fault.message),
        .model = vg_arena_keep(arena, g_utf8_make_valid(camera->model, -1), g_free),
        .format = vg_arena_text(arena, camera->format),
        .width = (uint32_t)camera->width,
        .height = (uint32_t)camera->height,
        .fps = camera->fps,
        .exposure_us = camera->exposure_us,
        .gain = camera->gain,
        .dimmable = health.dimmable,
        .dark_level = health.dark,
        .lit_level = health.lit,
    };
    const vg_lights *lights = vg_reader_lights(reader);
    for (size_t i = 0; i < vg_lights_count(lights); i++) {
        const vg_light_info *info = vg_lights_describe(lights, i);
        PbLight *light = vg_new(arena, PbLight);
        *light = (PbLight){light->base, vg_arena_text(arena, info->name), (char *)info->kind,
                           (uint32_t)info->wavelength_nm, info->intensity};
        vg_append(arena, out, lights, light);
    }
}

static vg_status examine(vg_call *call, const void *request, void *response) {
    vg_reader *reader;
    VG_TRY(find_reader(call, ((const PbExamineRequest *)request)->device, &reader));
    vg_reader_report(reader, vg_call_arena(call), response);
    return vg_ok();
}

/* Hardware that is missing does not stop the service: it is tried again at each capture. */
static vg_status open_devices(const vg_config *config, void **state) {
    GHashTable *devices = *state =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)vg_reader_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, config->devices);
    for (const vg_device_config *device; g_hash_table_iter_next(&each, NULL, (void **)&device);) {
        if (!device->driver)
            continue;
        vg_reader *reader = NULL;
        g_autofree char *section = g_strdup_printf("[device %s]", device->name);
        VG_TRY(vg_within(section, vg_reader_open(device->driver, device->settings, &reader)));
        g_hash_table_insert(devices, (char *)device->name, reader);
        vg_status status = vg_reader_connect(reader);
        if (status.code != VG_OK)
            vg_log(VG_LOG_WARNING, "%s: %s", section, status.message);
    }
    return vg_ok();
}

static const vg_route ROUTES[] = {
    {&PbCaptureService_type, "Capture", VG_COORDINATORS, capture},
    {&PbCaptureService_type, "Examine", VG_COORDINATORS, examine},
    {0},
};

/* Its threads mostly wait for cameras. */
const vg_service vg_capture_service = {ROUTES, open_devices, (GDestroyNotify)g_hash_table_unref,
                                       .threads = 32};
