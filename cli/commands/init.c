/* `veingate init`: a new site. */
#include "cli/site/client.h"
#include "cli/site/folder.h"

static vg_status init(vg_cli *cli) {
    vg_folder_options site = {0};
    char *liveness = NULL;
    const GOptionEntry options[] = {
        {"liveness", 0, 0, G_OPTION_ARG_FILENAME, &liveness, "The default sensor's liveness model, or off",
         "MODEL|off"},
        VG_FOLDER_OPTIONS(site),
        {0},
    };
    VG_TRY(vg_cli_parse(cli, options, 1, 1));
    VG_TRY(vg_folder_init(cli->words[0], &site, liveness));
    const char *folder = vg_shown(cli->arena, cli->words[0]);
    vg_cli_print(cli, json_pack("{ss}", "site", folder),
                 "Made the site %s. Start it with `veingate up %s`.%s", folder, folder,
                 vg_liveness_caveat(liveness));
    return vg_ok();
}

const vg_command vg_commands_init[] = {
    {"init", "DIR [--listen HOST:PORT] [--liveness MODEL|off]",
     "Make a site: configuration, keys, certificates and a store", init},
    {0},
};
