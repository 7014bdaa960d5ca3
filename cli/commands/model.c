/* `veingate status`, `model upgrade` and `model rollback`. */
#include "cli/site/decisions.h"
#include "common/message/json.h"

static vg_status get_status(vg_client *client, PbGetStatusResponse **status) {
    return vg_client_call(client, &PbMaintenanceService_type, vg_new(client->arena, PbGetStatusRequest),
                          status);
}

static void print_status(vg_client *client, const PbGetStatusResponse *status) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Veingate %s: %s, %s, model %.12s", status->version,
                    vg_counted(client->arena, status->subjects, "subject"),
                    vg_counted(client->arena, status->palms, "palm"), status->model);
    if (status->stage)
        g_string_append_printf(text, "\nA model change is %s: %" G_GUINT64_FORMAT " palms are ready.",
                               vg_enum_words(client->arena, &PbModelStage_type, status->stage),
                               status->palms_projected);
    if (*status->failure)
        g_string_append_printf(text, "\nThe last model change failed: %s", status->failure);
    vg_cli_print(client->cli, vg_message_json(status), "%s", text->str);
}

static vg_status show_status(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, 0));
    PbGetStatusResponse *status;
    VG_TRY(get_status(&client, &status));
    print_status(&client, status);
    return vg_ok();
}

static vg_status follow_change(vg_client *client, bool wait) {
    PbGetStatusResponse *status;
    for (gulong pause_us = 50000;; pause_us = MIN(2 * pause_us, G_USEC_PER_SEC)) {
        VG_TRY(get_status(client, &status));
        if (!wait || !status->stage)
            break;
        vg_progress_report(vg_cli_progress(), vg_enum_words(client->arena, &PbModelStage_type, status->stage),
                           status->palms_projected, status->palms);
        g_usleep(pause_us);
    }
    if (*status->failure)
        return vg_fail(VG_FAILED_PRECONDITION, "the site keeps its model, since the change failed: %s",
                       status->failure);
    print_status(client, status);
    return vg_ok();
}

#define WAIT_OPTION(wait)                                                                                    \
    {                                                                                                        \
        "no-wait", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &(wait),                                     \
            "Return at once; `veingate status` shows the progress", NULL                                     \
    }

static vg_status upgrade(vg_cli *cli) {
    gboolean wait = true;
    const GOptionEntry options[] = {WAIT_OPTION(wait), {0}};
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 0, 1));
    PbUpgradeModelRequest *ask = vg_new(client.arena, PbUpgradeModelRequest);
    if (cli->count)
        VG_TRY(vg_client_read_model(&client, cli->words[0], &ask->model_file));
    VG_TRY(vg_client_call(&client, &PbMaintenanceService_type, ask, NULL));
    return follow_change(&client, wait);
}

static vg_status roll_back(vg_cli *cli) {
    gboolean wait = true;
    const GOptionEntry options[] = {WAIT_OPTION(wait), {0}};
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 0, 0));
    VG_TRY(vg_client_call(&client, &PbMaintenanceService_type, vg_new(client.arena, PbRollBackModelRequest),
                          NULL));
    return follow_change(&client, wait);
}

const vg_command vg_commands_model[] = {
    {"status", "", "Show the site's counts, its model, and any model change", show_status},
    {"model upgrade", "[MODEL]", "Switch to a projection, by default one trained on the site's enrolments",
     upgrade},
    {"model rollback", "", "Abandon a model change, or go back to the previous model", roll_back},
    {0},
};
