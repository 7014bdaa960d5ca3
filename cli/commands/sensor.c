/* `veingate sensor ...`: sensor profiles. */
#include "cli/site/client.h"
#include "common/message/json.h"

static void print_sensor(const vg_cli *cli, vg_arena *arena, const PbSensor *sensor) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: liveness %s, ", sensor->name,
                    vg_enum_name(arena, &PbLivenessMode_type, sensor->liveness));
    if (*sensor->model)
        g_string_append_printf(text, "%s model %.12s, trained on%s",
                               vg_enum_name(arena, &PbModality_type, sensor->modality), sensor->model,
                               sensor->simulated_attacks ? " (some or all simulated)" : "");
    else
        g_string_append(text, "no model");
    for (size_t i = 0; i < sensor->n_attacks; i++)
        g_string_append_printf(text, " %s", sensor->attacks[i]);
    vg_cli_print(cli, vg_message_json(sensor), "%s", vg_shown(arena, text->str));
}

static vg_status set(vg_cli *cli) {
    char *liveness = NULL;
    gboolean observe = false;
    const GOptionEntry options[] = {
        {"liveness", 0, 0, G_OPTION_ARG_FILENAME, &liveness,
         "A model file to enforce; or what to do with the present one", "MODEL|enforce|observe|off"},
        {"observe", 0, 0, G_OPTION_ARG_NONE, &observe, "Record the model's verdicts without acting on them",
         NULL},
        {0},
    };
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 1, 1));
    if (!liveness && !observe)
        return vg_cli_misuse(cli, "--liveness is missing");
    PbPutSensorRequest *ask = vg_new(client.arena, PbPutSensorRequest);
    ask->sensor = cli->words[0];
    if (liveness && !(ask->liveness = (PbLivenessMode)vg_enum_value(&PbLivenessMode_type, liveness)))
        VG_TRY(vg_client_read_model(&client, liveness, &ask->model_file));
    ask->liveness = observe ? PB_LIVENESS_MODE_OBSERVE : ask->liveness;
    PbPutSensorResponse *answer;
    VG_TRY(vg_client_call(&client, &PbSiteService_type, ask, &answer));
    print_sensor(cli, client.arena, answer->sensor);
    return vg_ok();
}

static vg_status list(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, 0));
    PbListSensorsResponse *answer;
    VG_TRY(vg_client_call(&client, &PbSiteService_type, vg_new(client.arena, PbListSensorsRequest), &answer));
    for (size_t i = 0; i < answer->n_sensors; i++)
        print_sensor(cli, client.arena, answer->sensors[i]);
    return vg_ok();
}

const vg_command vg_commands_sensor[] = {
    {"sensor set", "NAME --liveness MODEL|enforce|observe|off [--observe]",
     "Make or change a sensor profile, with no restart", set},
    {"sensor list", "", "List sensor profiles, one a line", list},
    {0},
};
