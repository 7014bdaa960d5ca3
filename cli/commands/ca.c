/* `veingate ca ...`: replacing the certificate authority. */
#include "cli/site/client.h"
#include "common/base/file.h"
#include "common/message/json.h"

/* Services look at their certificate files every second. */
static const gulong RELOAD_US = 2500000;

static vg_status take_step(vg_client *client, PbRollStep step, bool force, PbRollAuthorityResponse **state) {
    PbRollAuthorityRequest *ask = vg_new(client->arena, PbRollAuthorityRequest);
    ask->step = step;
    ask->force = force;
    VG_TRY(vg_client_call(client, &PbCertificateService_type, ask, state));
    return vg_file_write(client->config->authorities, vg_span_of_text((*state)->authorities_pem), 0644);
}

static void print_state(vg_client *client, const PbRollAuthorityResponse *state) {
    static const char *const NEXT[] = {
        [PB_ROLL_STEP_ADD] = "There is one authority.",
        [PB_ROLL_STEP_SWITCH] = "The new authority is trusted here. Give tls/ca.pem to every other service, "
                                "then run `veingate ca step switch`.",
        [PB_ROLL_STEP_RETIRE] = "The new authority issues. Once every client has run `veingate certificate "
                                "renew`, run `veingate ca retire`."};
    g_autoptr(GString) text = g_string_new(NEXT[state->next_step]);
    for (size_t i = 0; i < state->n_waiting_for; i++)
        g_string_append_printf(text, "\nYet to renew: %s", vg_shown(client->arena, state->waiting_for[i]));
    vg_cli_print(client->cli, vg_message_json(state), "%s", text->str);
}

static vg_status roll(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, 0));
    client.request_key = "";
    PbRollAuthorityResponse *state;
    VG_TRY(take_step(&client, PB_ROLL_STEP_UNSPECIFIED, false, &state));
    if (state->next_step == PB_ROLL_STEP_ADD)
        VG_TRY(take_step(&client, PB_ROLL_STEP_ADD, false, &state));
    if (state->next_step == PB_ROLL_STEP_SWITCH) {
        g_usleep(RELOAD_US);
        VG_TRY(take_step(&client, PB_ROLL_STEP_SWITCH, false, &state));
    }
    PbCertificate *own;
    VG_TRY(vg_client_renew(&client, &own));
    VG_TRY(take_step(&client, PB_ROLL_STEP_UNSPECIFIED, false, &state));
    print_state(&client, state);
    return vg_ok();
}

#define FORCE_OPTION(force)                                                                                  \
    { "force", 0, 0, G_OPTION_ARG_NONE, &(force), "Retire it even though some have not renewed", NULL }

static vg_status retire(vg_cli *cli) {
    gboolean force = false;
    const GOptionEntry options[] = {FORCE_OPTION(force), {0}};
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 0, 0));
    client.request_key = "";
    PbRollAuthorityResponse *state;
    VG_TRY(take_step(&client, PB_ROLL_STEP_UNSPECIFIED, false, &state));
    if (state->next_step != PB_ROLL_STEP_RETIRE)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "there is no old authority to retire: run `veingate ca roll` first");
    /* Checked before the services change over, since a client that has not renewed cannot trust them then. */
    if (state->n_waiting_for && !force)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "%s has yet to renew, and would be cut off: renew or revoke, or pass --force",
                       vg_shown(client.arena, state->waiting_for[0]));
    PbCertificate *own;
    VG_TRY(vg_client_renew(&client, &own));
    VG_TRY(vg_client_reissue_services(&client));
    g_usleep(RELOAD_US);
    VG_TRY(take_step(&client, PB_ROLL_STEP_RETIRE, force, &state));
    print_state(&client, state);
    return vg_ok();
}

static vg_status step(vg_cli *cli) {
    gboolean force = false;
    const GOptionEntry options[] = {FORCE_OPTION(force), {0}};
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 0, 1));
    PbRollStep wanted = PB_ROLL_STEP_UNSPECIFIED;
    VG_TRY(vg_client_choice(&client, &PbRollStep_type, cli->count ? cli->words[0] : NULL, &wanted));
    PbRollAuthorityResponse *state;
    VG_TRY(take_step(&client, wanted, force, &state));
    print_state(&client, state);
    return vg_ok();
}

const vg_command vg_commands_ca[] = {
    {"ca roll", "", "Begin issuing from a new authority, while the old one is still trusted", roll},
    {"ca retire", "[--force]", "Move this folder's services to the new authority, and drop the old", retire},
    {"ca step", "[add|switch|retire]",
     "Take one step of a roll, for services on several machines; or show where it stands", step},
    {0},
};
