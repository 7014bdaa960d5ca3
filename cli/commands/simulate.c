/* `veingate simulate`: saves the simulator camera's frames in the layout that `train` and `eval` read. */
#include "cli/shell/command.h"
#include "common/base/file.h"
#include "common/image/codec.h"
#include "services/capture/camera.h"

#include <string.h>

enum {
    LAST_PERSON = 999999,
    MOST_CAPTURES = 99, /* of one person, so that two digits keep the files in order */
};

typedef struct {
    const char *folder;
    int people, first, enrol, probe, seed;
    const char *hand, *size, *present;
} batch;

static vg_status open_camera(const batch *job, int person, vg_camera **camera) {
    g_autoptr(GHashTable) settings = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    size_t cross = strcspn(job->size, "xX");
    g_hash_table_insert(settings, "people", g_strdup_printf("%d", person));
    g_hash_table_insert(settings, "hand", g_strdup(job->hand));
    g_hash_table_insert(settings, "present", g_strdup(job->present));
    g_hash_table_insert(settings, "width", g_strndup(job->size, cross));
    g_hash_table_insert(settings, "height", g_strdup(job->size + cross + 1));
    /* Counting down from the top, so that a device with the same seed does not repeat the enrolled frames. */
    g_hash_table_insert(settings, "seed", g_strdup_printf("%u", UINT32_MAX - job->seed));
    return vg_camera_open("simulator", settings, camera);
}

static vg_status save_frame(vg_camera *camera, const char *folder, int number) {
    g_auto(vg_frame) frame = {0};
    vg_camera_cue(camera, VG_CUE_PRESENT);
    VG_TRY(vg_camera_grab(camera, 0, &frame));
    VG_TRY(vg_folder_make(folder, 0777));
    g_autoptr(GBytes) png = vg_image_to_png(vg_image_view(&frame.image));
    g_autofree char *path = g_strdup_printf("%s/%02d.png", folder, number);
    return vg_file_write(path, vg_span_of_bytes(png), 0666);
}

static vg_status save_person(void *context, size_t index) {
    const batch *job = context;
    int person = job->first + (int)index;
    g_autoptr(vg_camera) camera = NULL;
    VG_TRY(open_camera(job, person, &camera));
    for (int number = 1; number <= job->enrol + job->probe; number++) {
        g_autofree char *folder = g_strdup_printf(
            "%s/%s/%04d%c", job->folder, number <= job->enrol ? "enrol" : "probe", person, job->hand[0]);
        VG_TRY(save_frame(camera, folder, number));
    }
    return vg_ok();
}

static const char *find_misuse(const batch *job) {
    int64_t captures = (int64_t)job->enrol + job->probe;
    if (!*job->folder)
        return "DIR is empty: name a folder";
    if (job->people < 1)
        return "--people must be at least 1";
    if (job->first < 0 || job->first > LAST_PERSON + 1 - job->people)
        return "--first and --people must keep people's numbers within 0 to 999999";
    if (job->enrol < 0 || job->probe < 0 || captures < 1 || captures > MOST_CAPTURES)
        return "--enrol and --probe cannot be negative, and must add up to between 1 and 99";
    if (job->seed < 0)
        return "--seed cannot be negative";
    return strpbrk(job->size, "xX") ? NULL : "--size must be a width and a height, as in 640x480";
}

static vg_status simulate(vg_cli *cli) {
    batch job = {.people = 10, .first = 1, .enrol = 3, .probe = 3};
    char *hand = NULL, *size = NULL, *present = NULL;
    const GOptionEntry options[] = {
        {"people", 0, 0, G_OPTION_ARG_INT, &job.people, "How many people (10)", "N"},
        {"first", 0, 0, G_OPTION_ARG_INT, &job.first, "The first person's number (1)", "N"},
        {"enrol", 0, 0, G_OPTION_ARG_INT, &job.enrol, "Enrolment captures of each (3)", "N"},
        {"probe", 0, 0, G_OPTION_ARG_INT, &job.probe, "Probe captures of each (3)", "N"},
        {"hand", 0, 0, G_OPTION_ARG_STRING, &hand, "Which hand (right)", "left|right"},
        {"size", 0, 0, G_OPTION_ARG_STRING, &size, "The frame's size (640x480)", "WxH"},
        {"present", 0, 0, G_OPTION_ARG_STRING, &present,
         "live, laser, inkjet, photocopy, screen or nothing (live)", "KIND"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &job.seed, "Picks other captures of the same people (0)", "N"},
        {0},
    };
    VG_TRY(vg_cli_parse(cli, options, 1, 1));
    job.folder = cli->words[0];
    job.hand = hand ? hand : "right";
    job.size = size ? size : "640x480";
    job.present = present ? present : "live";
    const char *misuse = find_misuse(&job);
    if (misuse)
        return vg_cli_misuse(cli, misuse);
    VG_TRY(vg_parallel_for((size_t)job.people, save_person, &job, vg_cli_progress(), "Drawing people"));
    int images = job.people * (job.enrol + job.probe);
    const char *shown = vg_shown(cli->arena, job.folder);
    vg_cli_print(cli, json_pack("{ss si si}", "folder", shown, "people", job.people, "images", images),
                 "Wrote %d simulated captures to %s", images, shown);
    return vg_ok();
}

const vg_command vg_commands_simulate[] = {
    {"simulate", "DIR", "Write captures of synthetic hands to DIR/enrol and DIR/probe", simulate},
    {0},
};
