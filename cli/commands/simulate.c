/* `veingate simulate`: writes synthetic captures in the layout that `train` and `eval` read. */
#include "cli/shell/command.h"
#include "common/base/file.h"
#include "common/image/codec.h"
#include "services/capture/synthetic_hand.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *folder;
    int people, first, enrol, probe;
    vg_hand_scene scene;
} batch;

static vg_status write_capture(void *context, size_t index) {
    const batch *job = context;
    int each = job->enrol + job->probe, number = (int)(index % each);
    vg_hand_scene scene = job->scene;
    scene.identity = job->first + index / each;
    scene.capture = scene.capture << 32 | number;
    g_autofree char *folder =
        g_strdup_printf("%s/%s/%04d%c", job->folder, number < job->enrol ? "enrol" : "probe",
                        (int)scene.identity, vg_side_name(scene.side)[0]);
    g_autofree char *path = g_strdup_printf("%s/%02d.png", folder, number + 1);
    VG_TRY(vg_folder_make(folder, 0777));
    g_auto(vg_image) image = vg_hand_draw(&scene);
    g_autoptr(GBytes) png = vg_image_to_png(vg_image_view(&image));
    return vg_file_write(path, g_bytes_get_data(png, NULL), g_bytes_get_size(png), 0666);
}

static vg_status simulate(vg_cli *cli) {
    batch job = {.people = 10, .first = 1, .enrol = 3, .probe = 3};
    int seed = 0;
    g_autofree char *hand = NULL, *size = NULL;
    const GOptionEntry options[] = {
        {"people", 0, 0, G_OPTION_ARG_INT, &job.people, "How many people (10)", "N"},
        {"first", 0, 0, G_OPTION_ARG_INT, &job.first, "The first person's number (1)", "N"},
        {"enrol", 0, 0, G_OPTION_ARG_INT, &job.enrol, "Enrolment captures of each (3)", "N"},
        {"probe", 0, 0, G_OPTION_ARG_INT, &job.probe, "Probe captures of each (3)", "N"},
        {"hand", 0, 0, G_OPTION_ARG_STRING, &hand, "Which hand (right)", "left|right"},
        {"size", 0, 0, G_OPTION_ARG_STRING, &size, "The frame's size (640x480)", "WxH"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &seed, "Picks other captures of the same people (0)", "N"},
        {0},
    };
    VG_TRY(vg_cli_parse(cli, options, 1, 1));
    job.folder = cli->words[0];
    job.scene = (vg_hand_scene){.capture = seed,
                                .side = g_strcmp0(hand, "left") ? VG_SIDE_RIGHT : VG_SIDE_LEFT,
                                .width = 640,
                                .height = 480};
    if (size && sscanf(size, "%4dx%4d", &job.scene.width, &job.scene.height) != 2)
        return vg_cli_misuse(cli, "--size must be like 640x480");
    VG_TRY(vg_image_check_size(job.scene.width, job.scene.height));
    if (job.people < 1 || job.first < 0 || job.enrol < 0 || job.probe < 0)
        return vg_cli_misuse(cli, "counts cannot be negative");
    size_t count = (size_t)job.people * (job.enrol + job.probe);
    VG_TRY(vg_parallel_for(count, write_capture, &job, vg_cli_progress(), "Drawing hands"));
    vg_cli_print(cli, json_pack("{sI}", "images", (json_int_t)count), "Wrote %zu simulated captures to %s",
                 count, job.folder);
    return vg_ok();
}

const vg_command vg_commands_simulate[] = {
    {"simulate", "DIR", "Write synthetic hand captures to DIR/enrol and DIR/probe", simulate},
    {0},
};
