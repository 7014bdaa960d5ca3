/* `veingate key ...`: the master keys. */
#include "cli/shell/output.h"
#include "cli/site/client.h"
#include "cli/site/folder.h"
#include "common/message/json.h"

static vg_status add_master(const vg_config *config) {
    g_autoptr(vg_keyring) keys = NULL;
    VG_TRY(vg_keyring_open(config->coordinator_keys, &keys));
    vg_keyring_add_master(keys);
    return vg_keys_write(keys, config);
}

static vg_status add(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, 0));
    VG_TRY(add_master(client.config));
    vg_cli_print(cli, json_object(),
                 "Added a master key. Give the key files to every coordinator and matcher, then run "
                 "`veingate key rotate --added`.");
    return vg_ok();
}

static vg_status rotate(vg_cli *cli) {
    gboolean added = false;
    const GOptionEntry options[] = {
        {"added", 0, 0, G_OPTION_ARG_NONE, &added, "The new key is in the key files already", NULL}, {0}};
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 0, 0));
    if (!added)
        VG_TRY(add_master(client.config));
    PbRotateKeysResponse *answer;
    VG_TRY(VG_WAITING("Wrapping keys", vg_client_call(&client, &PbMaintenanceService_type,
                                                      vg_new(client.arena, PbRotateKeysRequest), &answer)));
    vg_cli_print(cli, vg_message_json(answer),
                 "The site now uses the key %s (%s). New backups need it: run `veingate key export` again.",
                 answer->key_id, vg_counted(cli->arena, answer->subjects, "subject"));
    return vg_ok();
}

static vg_status export_keys(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 1, 1));
    VG_TRY(vg_output_check_new(cli->words[0]));
    g_autoptr(vg_keyring) keys = NULL;
    VG_TRY(vg_keyring_open(client.config->coordinator_keys, &keys));
    VG_TRY(vg_keyring_write(keys, cli->words[0], false));
    const char *shown = vg_shown(client.arena, cli->words[0]);
    vg_cli_print(cli, json_pack("{ss}", "file", shown),
                 "Wrote %s. It opens every backup of this site: keep it in a vault, apart from them.", shown);
    return vg_ok();
}

const vg_command vg_commands_key[] = {
    {"key rotate", "[--added]", "Wrap every key in the store under a new master key, while serving", rotate},
    {"key add", "", "Add a master key to the key files, for services on several machines", add},
    {"key export", "FILE", "Write the key bundle that a restore onto an empty machine needs", export_keys},
    {0},
};
