/* The doctor's look at each camera and light. */
#include "cli/checkup/checkup.h"

#include "services/capture/service.h"

enum {
    EXAMINE_MS = 15000,
    SHORTEST_INFRARED_NM = 700,
    LONGEST_INFRARED_NM = 1000,
    VISIBLE_LEVELS = 2,
};

/* A running capture service has the camera, so it is asked. Otherwise the device is opened here. */
static vg_status examine(vg_checkup *checkup, const vg_device_config *device, PbExamineResponse **report) {
    g_autoptr(vg_reader) reader = NULL;
    if (device->driver)
        VG_TRY(vg_reader_open(device->driver, device->settings, &reader));
    g_autoptr(vg_channel) channel = NULL;
    const char *service = vg_arena_printf(checkup->arena, "device/%s", device->name);
    vg_status reached = vg_checkup_reach(checkup, service, device->address, &channel);
    if (reached.code == VG_OK) {
        PbExamineRequest *ask = vg_new(checkup->arena, PbExamineRequest);
        ask->device = (char *)device->name;
        return vg_exchange_one(checkup->arena, NULL,
                               (vg_exchange){channel, &PbCaptureService_type, ask, EXAMINE_MS}, report);
    }
    if (!reader)
        return reached;
    vg_reader_report(reader, checkup->arena, *report = vg_new(checkup->arena, PbExamineResponse));
    return vg_ok();
}

static void judge_camera(vg_checkup *checkup, const char *subject, const vg_device_config *device,
                         const PbExamineResponse *report) {
    if (*report->camera_fault) {
        vg_checkup_note(checkup, subject, VG_BROKEN, "%s", report->camera_fault);
        return;
    }
    g_autoptr(GString) text = g_string_new(report->model);
    if (report->width)
        g_string_append_printf(text, ", %ux%u %s", report->width, report->height, report->format);
    if (report->fps > 0)
        g_string_append_printf(text, ", %.3g frames a second", report->fps);
    if (report->exposure_us > 0)
        g_string_append_printf(text, ", exposure %.0f us, gain %g", report->exposure_us, report->gain);
    vg_checkup_note(checkup, subject, VG_FINE, "%s", text->str);
    if (!g_strcmp0(device->driver, "simulator") || !g_strcmp0(device->driver, "replay"))
        vg_checkup_note(checkup, subject, VG_DOUBTFUL,
                        "it is not a real camera: remove it from a site that opens doors");
    else if (report->exposure_us <= 0)
        vg_checkup_note(checkup, subject, VG_DOUBTFUL,
                        "its exposure cannot be set, and one that adjusts itself may fail the challenge: "
                        "prefer a camera with manual exposure");
    if (!strcmp(report->format, "MJPEG"))
        vg_checkup_note(checkup, subject, VG_DOUBTFUL,
                        "MJPEG blurs the texture that liveness needs: use another format if there is one");
}

static void judge_lights(vg_checkup *checkup, const char *subject, const PbExamineResponse *report) {
    if (*report->light_fault) {
        vg_checkup_note(checkup, subject, VG_BROKEN, "%s", report->light_fault);
        return;
    }
    for (size_t i = 0; i < report->n_lights; i++) {
        const PbLight *light = report->lights[i];
        bool infrared =
            light->wavelength_nm >= SHORTEST_INFRARED_NM && light->wavelength_nm <= LONGEST_INFRARED_NM;
        vg_checkup_note(checkup, vg_arena_printf(checkup->arena, "%s light %s", subject, light->name),
                        infrared ? VG_FINE : VG_DOUBTFUL, "%s, %u nm, intensity %g%s", light->kind,
                        light->wavelength_nm, light->intensity,
                        infrared ? "" : "; veins show best under 760 to 940 nm");
    }
    if (report->n_lights && !*report->camera_fault && report->lit_level < report->dark_level + VISIBLE_LEVELS)
        vg_checkup_note(checkup, subject, VG_DOUBTFUL,
                        "the lights do not brighten the picture (%.0f off, %.0f on): hold a hand there and "
                        "try again; then check the wiring, and raise settle_ms",
                        report->dark_level, report->lit_level);
}

static void judge_challenge(vg_checkup *checkup, const char *subject, const vg_device_config *device,
                            const PbExamineResponse *report) {
    if (device->challenge == VG_CHALLENGE_OFF)
        vg_checkup_note(checkup, subject, VG_DOUBTFUL,
                        "the lighting challenge is off, so a recording can pass: remove `challenge = off`");
    else if (!report->n_lights)
        vg_checkup_note(
            checkup, subject, device->challenge == VG_CHALLENGE_REQUIRED ? VG_BROKEN : VG_DOUBTFUL,
            "it has no light to control, so the lighting challenge cannot run: add a `light.NAME` setting");
    else if (!*report->light_fault)
        vg_checkup_note(checkup, subject, VG_FINE, "the lighting challenge is on, with %s",
                        report->dimmable ? "graded levels"
                                         : "lights that only switch, which takes twice the frames");
}

static void check_device(vg_checkup *checkup, const vg_device_config *device) {
    const char *subject = vg_arena_printf(checkup->arena, "device %s", device->name);
    if (checkup->sensors && !g_hash_table_contains(checkup->sensors, device->sensor))
        vg_checkup_note(checkup, subject, VG_BROKEN,
                        "there is no sensor profile \"%s\": make it with `veingate sensor set`",
                        device->sensor);
    PbExamineResponse *report = NULL;
    vg_status status = examine(checkup, device, &report);
    if (status.code != VG_OK) {
        vg_checkup_note(checkup, subject, VG_BROKEN, "%s", status.message);
    } else if (report->busy) {
        vg_checkup_note(checkup, subject, VG_FINE, "a caller is using it, so it was not tried");
    } else {
        judge_camera(checkup, subject, device, report);
        judge_lights(checkup, subject, report);
        judge_challenge(checkup, subject, device, report);
    }
}

void vg_check_devices(vg_checkup *checkup) {
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(checkup->config->devices), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        check_device(checkup, g_hash_table_lookup(checkup->config->devices, name->data));
}
