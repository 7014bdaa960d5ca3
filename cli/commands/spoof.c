/* `veingate spoof`: writes simulated attacks made from a folder of frames. */
#include "cli/liveness/captures.h"
#include "cli/shell/command.h"
#include "common/base/file.h"
#include "common/base/random.h"
#include "common/image/codec.h"

#include <string.h>

typedef struct {
    const char *from, *to;
    GPtrArray *paths, *names; /* to read and to write, each below its folder */
    vg_spoof_kinds kinds;
    gint64 seed;
    int jpeg_quality;
} batch;

/* The same path with the output's extension. Files that differ only in theirs keep it, so none is lost. */
static GPtrArray *output_names(const GPtrArray *paths, const char *extension) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i], *dot = strrchr(path, '.');
        GString *name = g_string_new_len(path, dot && !strchr(dot, '/') ? dot - path : -1);
        do
            g_string_append(name, extension);
        while (g_hash_table_contains(taken, name->str));
        g_hash_table_add(taken, name->str);
        g_ptr_array_add(names, g_string_free(name, false));
    }
    return names;
}

static vg_status write_below(const batch *job, vg_spoof_kind kind, const char *name, GBytes *contents) {
    g_autofree char *path = g_build_filename(job->to, vg_spoof_name(kind), name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    VG_TRY(vg_folder_make(folder, 0700));
    return vg_file_write(path, vg_span_of_bytes(contents), 0600);
}

static vg_status spoof_file(void *context, size_t index) {
    const batch *job = context;
    g_autofree char *path = g_build_filename(job->from, job->paths->pdata[index], NULL);
    g_auto(vg_image) frame = {0};
    VG_TRY(vg_image_read(path, &frame));
    /* By name, so that a file's attack does not depend on what else the folder holds. */
    vg_random random = vg_random_seeded((uint64_t)job->seed, g_str_hash(job->paths->pdata[index]));
    uint64_t seed = vg_random_next(&random);
    for (size_t i = 0; i < job->kinds.count; i++) {
        vg_spoof_kind kind = job->kinds.kinds[i];
        g_auto(vg_image) attack = vg_spoof_simulate(vg_image_view(&frame), kind, seed + kind);
        vg_view view = vg_image_view(&attack);
        g_autoptr(GBytes) file =
            job->jpeg_quality ? vg_image_to_jpeg(view, job->jpeg_quality) : vg_image_to_png(view);
        VG_TRY(write_below(job, kind, job->names->pdata[index], file));
    }
    return vg_ok();
}

static vg_status mark_as_simulated(const batch *job) {
    static const char NOTE[] = "These attacks were simulated by `veingate spoof`.\n";
    g_autoptr(GBytes) note = g_bytes_new_static(NOTE, strlen(NOTE));
    for (size_t i = 0; i < job->kinds.count; i++)
        VG_TRY(write_below(job, job->kinds.kinds[i], VG_SIMULATED_MARK, note));
    return vg_ok();
}

static vg_status spoof(vg_cli *cli) {
    batch job = {0};
    char *kinds = NULL;
    const GOptionEntry options[] = {
        {"kind", 0, 0, G_OPTION_ARG_STRING, &kinds,
         "laser, inkjet, photocopy or screen, or several with commas (all)", "KIND"},
        {"seed", 0, 0, G_OPTION_ARG_INT64, &job.seed, "Picks other printers, papers and screens (0)", "N"},
        {"jpeg", 0, 0, G_OPTION_ARG_INT, &job.jpeg_quality, "Write JPEG of this quality, not PNG", "1..100"},
        {0},
    };
    VG_TRY(vg_cli_parse(cli, options, 2, 2));
    job.from = cli->words[0];
    job.to = cli->words[1];
    if (job.jpeg_quality < 0 || job.jpeg_quality > 100 || !*job.to)
        return vg_cli_misuse(cli,
                             *job.to ? "--jpeg is a quality from 1 to 100" : "OUT is empty: name a folder");
    VG_TRY(vg_spoof_kinds_named(kinds, &job.kinds));
    g_autoptr(GPtrArray) paths = NULL;
    VG_TRY(vg_images_below(job.from, &paths));
    if (!paths->len)
        return vg_fail(VG_NOT_FOUND, "there are no images in %s: name a folder of captures", job.from);
    g_autoptr(GPtrArray) names = output_names(paths, job.jpeg_quality ? ".jpg" : ".png");
    job.paths = paths;
    job.names = names;
    VG_TRY(mark_as_simulated(&job));
    VG_TRY(vg_parallel_for(paths->len, spoof_file, &job, vg_cli_progress(), "simulating attacks"));
    int images = (int)(paths->len * job.kinds.count);
    const char *shown = vg_shown(cli->arena, job.to);
    vg_cli_print(cli, json_pack("{ss si}", "folder", shown, "images", images),
                 "Wrote %d simulated attacks to %s", images, shown);
    return vg_ok();
}

const vg_command vg_commands_spoof[] = {
    {"spoof", "IN OUT", "Write simulated prints and screen replays of the frames in IN to OUT/KIND", spoof},
    {0},
};
