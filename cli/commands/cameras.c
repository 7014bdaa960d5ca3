/* `veingate cameras`: what is attached, and how a [device] section names it. */
#include "cli/site/client.h"
#include "services/capture/camera.h"

static vg_status list_driver(const vg_cli *cli, const char *driver, guint *total) {
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(vg_attached_camera));
    g_autoptr(vg_arena) arena = vg_arena_new();
    VG_TRY(vg_cameras_find(driver, found));
    for (guint i = 0; i < found->len; i++) {
        const vg_attached_camera *camera = &g_array_index(found, vg_attached_camera, i);
        const char *address = vg_shown(arena, camera->address), *model = vg_shown(arena, camera->model);
        vg_cli_print(cli,
                     json_pack("{ss ss ss ss}", "driver", driver, "camera", address, "model", model,
                               "formats", camera->formats),
                     "%s%s%s\n  driver = %s\n  camera = %s", model, *camera->formats ? ": " : "",
                     camera->formats, driver, address);
    }
    *total += found->len;
    return vg_ok();
}

static vg_status cameras(vg_cli *cli) {
    gboolean genicam = false;
    const GOptionEntry options[] = {
        {"genicam", 0, 0, G_OPTION_ARG_NONE, &genicam,
         "Also GigE and USB3 Vision cameras; this broadcasts on every network", NULL},
        {0},
    };
    VG_TRY(vg_cli_parse(cli, options, 0, 0));
    guint total = 0;
    if (genicam)
        VG_TRY(list_driver(cli, "aravis", &total));
    VG_TRY(list_driver(cli, "v4l2", &total));
    if (!total)
        fprintf(stderr, "No camera was found.%s\n",
                genicam ? "" : " Add --genicam to look for industrial ones too.");
    return vg_ok();
}

const vg_command vg_commands_cameras[] = {
    {"cameras", "[--genicam]", "List the cameras attached to this machine", cameras},
    {0},
};
