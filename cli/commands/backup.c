/* `veingate backup`. */
#include "cli/site/download.h"

#include <inttypes.h>

static vg_status backup(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 1, 1));
    uint64_t size;
    VG_TRY(vg_client_download(&client, &PbMaintenanceService_type, vg_new(client.arena, PbBackupRequest),
                              cli->words[0], &size));
    const char *shown = vg_shown(client.arena, cli->words[0]);
    if (strcmp(cli->words[0], "-") != 0)
        vg_cli_print(cli, json_pack("{ss sI}", "file", shown, "bytes", (json_int_t)size),
                     "Wrote %s (%" PRIu64 " bytes)", shown, size);
    return vg_ok();
}

const vg_command vg_commands_backup[] = {
    {"backup", "FILE", "Write an encrypted snapshot of the site, while it serves", backup},
    {0},
};
