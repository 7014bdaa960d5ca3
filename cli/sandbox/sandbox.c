#include "cli/sandbox/sandbox.h"

#include "cli/liveness/trainer.h"
#include "cli/shell/process.h"
#include "common/base/file.h"

#include <unistd.h>

void vg_sandbox_clear(vg_sandbox *sandbox) {
    vg_channel_close(g_steal_pointer(&sandbox->client.channel));
    vg_supervisor_stop(&sandbox->services);
    vg_client_clear(&sandbox->client);
    if (sandbox->folder && vg_folder_remove(sandbox->folder).code != VG_OK)
        fprintf(stderr, "veingate: could not remove %s\n", sandbox->folder);
    g_free(sandbox->folder);
}

vg_status vg_sandbox_create(vg_sandbox *sandbox) {
    vg_hold_stop_signals();
    vg_config_ignore_environment();
    g_autoptr(GError) error = NULL;
    sandbox->folder = g_dir_make_tmp("veingate-XXXXXX", &error);
    return sandbox->folder ? vg_ok() : vg_fail(VG_FAILED_PRECONDITION, "%s", error->message);
}

static vg_status train_liveness(const vg_sandbox *sandbox, const char *live_captures, const char *preset,
                                const char *model_path) {
    g_autofree char *recordings = g_build_filename(sandbox->folder, "recordings", NULL),
                    *live = g_build_filename(recordings, "live", NULL);
    g_autofree char *target = g_canonicalize_filename(live_captures, NULL);
    VG_TRY(vg_folder_make(recordings, 0700));
    if (symlink(target, live))
        return vg_fail(VG_FAILED_PRECONDITION, "cannot link to %s", live_captures);
    g_autoptr(GBytes) model = NULL;
    VG_TRY(vg_liveness_train_folder(recordings, &(vg_liveness_options){preset, .modality = "palm"},
                                    vg_cli_progress(), &model));
    return vg_file_write(model_path, vg_span_of_bytes(model), 0600);
}

vg_status vg_sandbox_found(vg_sandbox *sandbox, vg_cli *cli, vg_folder_options options,
                           const char *liveness) {
    g_autofree char *site = g_build_filename(sandbox->folder, "site", NULL);
    g_autofree char *listen = options.listen =
        g_strdup_printf("unix-abstract:veingate-%" PRIx64, vg_random_id());
    VG_TRY(vg_folder_init(site, &options, liveness));
    return vg_client_open(&sandbox->client, cli, site);
}

vg_status vg_sandbox_start(vg_sandbox *sandbox, vg_cli *cli, const char *live_captures, const char *preset,
                           const char *more_config) {
    g_autofree char *model = g_build_filename(sandbox->folder, "liveness.model", NULL);
    VG_TRY(train_liveness(sandbox, live_captures, preset, model));
    VG_TRY(vg_check_interruption());
    VG_TRY(vg_sandbox_found(sandbox, cli, (vg_folder_options){.more_config = more_config}, model));
    return vg_supervisor_start(&sandbox->services, sandbox->client.config->path);
}
