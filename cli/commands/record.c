/* `veingate record`: labelled captures from a device, which it opens itself, since no call returns pixels. */
#include "cli/liveness/recordings.h"
#include "cli/shell/process.h"
#include "cli/site/client.h"
#include "common/base/file.h"
#include "services/capture/recording.h"
#include "services/preprocess/palm.h"

enum {
    LOOK_MS = 1000
};

typedef struct {
    vg_client *client;
    const char *folder;
    vg_capture_label label;
    vg_reader *reader;
    int count, wait_seconds;
    vg_advice shown;
} session;

static vg_status check_stop(G_GNUC_UNUSED void *context) {
    return vg_check_interruption();
}

static void advise(session *job, vg_advice advice) {
    if (advice && advice != job->shown)
        fprintf(stderr, "%s\n", vg_advice_text(advice));
    job->shown = advice;
}

/* It is lit as a decision would be, and must be as good, so that training sees what the door will. */
static vg_status look(session *job, vg_want want, vg_capture *capture) {
    vg_challenge challenges[] = {vg_challenge_draw(VG_CHALLENGE_GRADED),
                                 vg_challenge_draw(VG_CHALLENGE_SWITCHED)};
    vg_capture_order order = {want, challenges, LOOK_MS, true, job->shown, "record", .check = check_stop};
    vg_capture_clear(capture);
    VG_TRY(vg_reader_capture(job->reader, &order, capture));
    if (!capture->advice) {
        vg_palm palm;
        vg_palm_find(vg_image_view(&capture->best), VG_ROI_DEFAULT, &palm);
        capture->advice = palm.advice;
    }
    advise(job, capture->advice);
    return vg_ok();
}

/* Leaves advice in the capture if time runs out. */
static vg_status await_palm(session *job, bool after_another, vg_capture *capture) {
    int64_t deadline = g_get_monotonic_time() + job->wait_seconds * G_TIME_SPAN_SECOND;
    advise(job, after_another ? VG_ADVICE_REMOVE_HAND : VG_ADVICE_NONE);
    do
        VG_TRY(look(job, job->shown == VG_ADVICE_REMOVE_HAND ? VG_WANT_REMOVAL : VG_WANT_PALM, capture));
    while (capture->advice && g_get_monotonic_time() < deadline);
    return vg_ok();
}

static vg_status save(session *job, const vg_capture *capture, int number) {
    vg_arena *arena = job->client->arena;
    g_autofree char *path = NULL;
    VG_TRY(vg_recording_add(job->folder, &job->label, capture, vg_reader_lights(job->reader), &path));
    if (job->label.attack && capture->camera.simulated)
        VG_TRY(vg_file_write(
            vg_arena_printf(arena, "%s/spoof/%s/" VG_SIMULATED_MARK, job->folder, job->label.attack),
            vg_span_of_text(""), 0600));
    const char *shown = vg_shown(arena, path);
    vg_cli_print(job->client->cli, json_pack("{ss sI}", "file", shown, "frames", (json_int_t)capture->count),
                 "%d of %d: %s", number, job->count, shown);
    return vg_ok();
}

static vg_status record_all(session *job) {
    VG_TRY(vg_reader_connect(job->reader));
    VG_TRY(vg_recording_begin(job->folder));
    for (int number = 1; number <= job->count; number++) {
        g_auto(vg_capture) capture = {0};
        VG_TRY(await_palm(job, number > 1, &capture));
        if (capture.advice) {
            fprintf(stderr, "veingate: no good capture within %d s; %d of %d were saved\n", job->wait_seconds,
                    number - 1, job->count);
            job->client->cli->exit = VG_EXIT_RETRY;
            return vg_ok();
        }
        VG_TRY(save(job, &capture, number));
    }
    return vg_ok();
}

static vg_status record(vg_cli *cli) {
    char *name = NULL, *attack = NULL;
    g_auto(vg_client) client = {0};
    session job = {&client, .count = 6, .wait_seconds = 60};
    const GOptionEntry options[] = {
        {"device", 0, 0, G_OPTION_ARG_STRING, &name, "The camera; stop the capture service first", "NAME"},
        {"count", 0, 0, G_OPTION_ARG_INT, &job.count, "How many captures (6)", "N"},
        {"attack", 0, 0, G_OPTION_ARG_STRING, &attack, "What is shown is a fake of this kind, such as inkjet",
         "KIND"},
        {"wait", 0, 0, G_OPTION_ARG_INT, &job.wait_seconds, "How long to wait for each (60)", "SECONDS"},
        {0},
    };
    VG_TRY(vg_client_parse(&client, cli, options, 2, 2));
    if (!name || job.count < 1 || job.wait_seconds < 1)
        return vg_cli_misuse(cli, name ? "--count and --wait must be at least 1" : "--device is missing");
    const vg_device_config *device = g_hash_table_lookup(client.config->devices, name);
    if (!device || !device->driver)
        return vg_fail(
            VG_NOT_FOUND,
            "the configuration has no [device %s] with a driver: record on the machine that has the camera",
            name);
    job.folder = cli->words[0];
    job.label = (vg_capture_label){cli->words[1], attack, device->name, device->sensor};
    VG_TRY(vg_label_check(&job.label));
    vg_hold_stop_signals();
    g_autoptr(vg_reader) reader = NULL;
    VG_TRY(vg_within(name, vg_reader_open(device->driver, device->settings, &reader)));
    job.reader = reader;
    return record_all(&job);
}

const vg_command vg_commands_record[] = {
    {"record", "DIR PALM --device NAME", "Save labelled captures for training, evaluation and replay",
     record},
    {0},
};
