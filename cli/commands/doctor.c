/* `veingate doctor`: is this site fit to run, and what should be put right? */
#include "cli/checkup/checkup.h"
#include "cli/site/folder.h"

static vg_status doctor(vg_cli *cli) {
    VG_TRY(vg_cli_parse(cli, NULL, 0, 1));
    const char *folder = cli->count ? cli->words[0] : cli->site;
    if (!folder)
        return vg_cli_misuse(cli, "say which site");
    g_autoptr(vg_config) config = NULL;

    vg_status status = vg_folder_config(folder, &config);
    vg_checkup checkup = {cli, cli->arena, config};
    vg_checkup_note(&checkup, "configuration", status.code ? VG_BROKEN : VG_FINE, "%s",
                    status.code ? status.message : config->path);
    if (status.code == VG_OK) {
        vg_check_certificates(&checkup);
        vg_check_store(&checkup);
        vg_check_redis(&checkup);
        vg_check_services(&checkup);
        vg_check_devices(&checkup);
    }
    fprintf(stderr, "Problems: %d. Warnings: %d.\n", checkup.counts[VG_BROKEN], checkup.counts[VG_DOUBTFUL]);
    cli->exit = checkup.counts[VG_BROKEN] ? VG_EXIT_REJECTED : VG_EXIT_DONE;
    return vg_ok();
}

const vg_command vg_commands_doctor[] = {
    {"doctor", "[DIR]", "Check a site's configuration, certificates, store, models and devices", doctor},
    {0},
};
