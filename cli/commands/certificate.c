/* `veingate certificate ...`. */
#include "cli/site/client.h"
#include "cli/site/credentials.h"
#include "cli/site/folder.h"
#include "common/message/json.h"
#include "services/coordinator/sheet/values.h"

static void print_certificate(const vg_cli *cli, vg_arena *arena, const void *item) {
    const PbCertificate *certificate = item;
    vg_cli_print(cli, vg_message_json(certificate), "%s %s/%s %s %.10s", certificate->serial,
                 vg_enum_name(arena, &PbRole_type, certificate->role), vg_shown(arena, certificate->name),
                 certificate->revoked ? "revoked; was until" : "until",
                 vg_timestamp_text(arena, certificate->expires));
}

static vg_status issue(vg_cli *cli) {
    char *out = NULL, *address = NULL, *hosts = NULL, *request = NULL;
    int days = 0;
    const GOptionEntry options[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "A new folder, which the holder can use as its --site",
         "DIR"},
        {"days", 0, 0, G_OPTION_ARG_INT, &days, "How long it lasts (365)", "N"},
        {"address", 0, 0, G_OPTION_ARG_STRING, &address,
         "Where the holder reaches the coordinator (as we do)", "HOST:PORT"},
        {"hosts", 0, 0, G_OPTION_ARG_STRING, &hosts, "For a coordinator: the names that clients reach it by",
         "LIST"},
        {"request", 0, 0, G_OPTION_ARG_FILENAME, &request, "Certify the key of this PKCS #10 request", "PEM"},
        {0},
    };
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 2, 2));
    if (!out || g_file_test(out, G_FILE_TEST_EXISTS))
        return vg_cli_misuse(cli, "--out must name a folder that does not exist yet");
    PbIssueCertificateRequest *ask = vg_new(client.arena, PbIssueCertificateRequest);
    VG_TRY(vg_client_choice(&client, &PbRole_type, cli->words[0], &ask->role));
    ask->name = cli->words[1];
    ask->days = (uint32_t)days;
    ask->hosts = vg_split_list(client.arena, vg_or_empty(hosts), &ask->n_hosts);
    ProtobufCBinaryData pem = {0, (uint8_t *)""};
    if (request)
        VG_TRY(vg_client_read(&client, request, VG_TEXT_MAX_BYTES, &pem));
    ask->request_pem = (char *)pem.data;
    PbIssueCertificateResponse *answer;
    VG_TRY(vg_client_call(&client, &PbCertificateService_type, ask, &answer));
    const char *coordinator = address ? address : client.config->services[VG_COORDINATOR].address;
    VG_TRY(vg_folder_for_client(out, coordinator, answer->credentials));
    print_certificate(cli, client.arena, answer->credentials->certificate);
    if (ask->role != PB_ROLE_SERVICE)
        fprintf(stderr,
                "Give its holder the folder %s, to use as --site. It reaches the coordinator at %s%s.\n",
                vg_shown(client.arena, out), vg_shown(client.arena, coordinator),
                address ? "" : "; for another machine, change `address` in its " VG_CONFIG_FILE);
    return vg_ok();
}

static vg_status renew(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, 0));
    PbCertificate *renewed;
    VG_TRY(vg_client_renew(&client, &renewed));
    print_certificate(cli, client.arena, renewed);
    return vg_ok();
}

static vg_status revoke_certificate(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 1, 1));
    PbRevokeCertificateRequest *ask = vg_new(client.arena, PbRevokeCertificateRequest);
    ask->serial = cli->words[0];
    VG_TRY(vg_client_call(&client, &PbCertificateService_type, ask, NULL));
    vg_cli_print(cli, json_object(), "Revoked, with its renewals.");
    return vg_ok();
}

static vg_status list(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, 0));
    return vg_client_list(&client, &PbCertificateService_type,
                          vg_new(client.arena, PbListCertificatesRequest), print_certificate);
}

/* It needs the keys and the store, and no certificate, so it works when the administrator's has been lost. */
static vg_status reset(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, 0));
    g_autoptr(vg_site) site = NULL;
    VG_TRY(vg_site_open(client.config, client.config->store, VG_WRITE, &site));
    g_auto(vg_work) work = {site, client.arena, VG_SYSTEM_CALLER};
    vg_own_credentials own;
    VG_TRY(vg_work_begin(&work, VG_WRITE));
    VG_TRY(vg_own_credentials_issue(&work, &own));
    VG_TRY(vg_work_commit(&work));
    VG_TRY(vg_own_credentials_write(client.config, &own));
    for (size_t i = 0; i < G_N_ELEMENTS(own.of); i++)
        print_certificate(cli, client.arena, own.of[i]->certificate);
    return vg_ok();
}

const vg_command vg_commands_certificate[] = {
    {"certificate issue", "ROLE NAME --out DIR",
     "Issue to an administrator, enroller, door, auditor or service", issue},
    {"certificate renew", "", "Renew this folder's own certificate", renew},
    {"certificate revoke", "SERIAL", "Refuse a certificate and its renewals, from the next call",
     revoke_certificate},
    {"certificate list", "", "List certificates, one a line", list},
    {"certificate reset", "", "Issue the services' and the administrator's anew, straight from the store",
     reset},
    {0},
};
