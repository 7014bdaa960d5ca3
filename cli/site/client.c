#include "cli/site/client.h"

#include "cli/site/credentials.h"
#include "cli/site/folder.h"
#include "common/base/file.h"

void vg_client_clear(vg_client *client) {
    vg_channel_close(client->channel);
    vg_config_free(client->config);

    *client = (vg_client){0};
}

vg_status vg_client_open(vg_client *client, vg_cli *cli, const char *folder) {
    client->cli = cli;
    client->arena = cli->arena;
    client->request_key = vg_or_empty(client->request_key);
    return vg_folder_config(folder, &client->config);
}

vg_status vg_client_parse(vg_client *client, vg_cli *cli, const GOptionEntry *options, int fewest, int most) {
    cli->needs_site = true;
    g_autoptr(GArray) all = g_array_new(true, true, sizeof *options);
    for (; options && options->long_name; options++)
        g_array_append_vals(all, options, 1);
    GOptionEntry key = {
        "request-key", 0, 0, G_OPTION_ARG_STRING, &client->request_key, "Makes a repeated write happen once",
        "KEY"};
    g_array_append_val(all, key);
    VG_TRY(vg_cli_parse(cli, (GOptionEntry *)all->data, fewest, most));
    if (!cli->site)
        return vg_cli_misuse(cli, "say which site: --site DIR");
    return vg_client_open(client, cli, cli->site);
}

static vg_status open_channel(vg_client *client) {
    const vg_config *config = client->config;
    vg_channel_close(g_steal_pointer(&client->channel));
    return vg_channel_open((vg_channel_options){config->services[VG_COORDINATOR].address,
                                                vg_service_names[VG_COORDINATOR], config->client_identity,
                                                config->authorities},
                           &client->channel);
}

vg_status vg_client_renew(vg_client *client, PbCertificate **renewed) {
    enum {
        TIMEOUT_MS = 10000
    };
    VG_TRY(open_channel(client));
    PbRenewCertificateResponse *answer;
    VG_TRY(vg_exchange_one(client->arena, NULL,
                           (vg_exchange){client->channel, &PbCertificateService_type,
                                         vg_new(client->arena, PbRenewCertificateRequest), TIMEOUT_MS},
                           &answer));
    VG_TRY(vg_credentials_write(answer->credentials, client->config->client_identity,
                                client->config->authorities));
    *renewed = answer->credentials->certificate;
    return open_channel(client);
}

vg_status vg_client_issue_to_file(vg_client *client, PbIssueCertificateRequest *wanted, const char *path) {
    PbIssueCertificateResponse *answer;
    VG_TRY(vg_client_call(client, &PbCertificateService_type, wanted, &answer));
    return vg_credentials_write(answer->credentials, path, NULL);
}

vg_status vg_client_reissue_services(vg_client *client) {
    for (int id = 0; id < VG_SERVICE_COUNT; id++) {
        const char *path = client->config->services[id].identity;
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            VG_TRY(vg_client_issue_to_file(
                client, vg_service_certificate(client->arena, client->config, (vg_service_id)id), path));
    }
    return vg_ok();
}

static bool renewal_is_due(const char *path) {
    g_autoptr(GBytes) file = NULL;
    vg_identity own;
    return vg_file_read(path, 1 << 20, &file).code == VG_OK &&
           vg_identity_read(g_bytes_get_data(file, NULL), &own).code == VG_OK &&
           own.expires_us - g_get_real_time() < (own.expires_us - own.issued_us) / 3;
}

vg_status vg_client_prepare(vg_client *client, const ProtobufCServiceDescriptor *service, void *request,
                            vg_exchange *exchange) {
    PbCertificate *renewed;
    vg_status renewal =
        renewal_is_due(client->config->client_identity) ? vg_client_renew(client, &renewed) : vg_ok();
    if (renewal.code != VG_OK)
        fprintf(stderr, "veingate: the certificate ends soon, and could not be renewed: %s\n",
                renewal.message);
    if (!client->channel)
        VG_TRY(open_channel(client));
    const ProtobufCFieldDescriptor *key = protobuf_c_message_descriptor_get_field_by_name(
        ((ProtobufCMessage *)request)->descriptor, "request_key");
    if (key)
        G_STRUCT_MEMBER(char *, request, key->offset) = client->request_key;
    *exchange = (vg_exchange){client->channel, service, request};
    return vg_ok();
}

vg_status vg_client_call(vg_client *client, const ProtobufCServiceDescriptor *service, void *request,
                         void *response) {
    vg_exchange exchange;
    VG_TRY(vg_client_prepare(client, service, request, &exchange));
    return vg_exchange_one(client->arena, NULL, exchange, response);
}

vg_status vg_client_stream(vg_client *client, const ProtobufCServiceDescriptor *service, void *request,
                           vg_status (*each)(void *context, const void *response), void *context) {
    vg_exchange exchange;
    VG_TRY(vg_client_prepare(client, service, request, &exchange));
    return vg_exchange_stream(exchange, each, context);
}

static void *member_named(const void *message, const char *name) {
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(
        ((const ProtobufCMessage *)message)->descriptor, name);
    return G_STRUCT_MEMBER_P(message, field->offset);
}

/* Every listing takes page_size and page_token, and answers with its items first, then next_page_token. */
vg_status vg_client_list(vg_client *client, const ProtobufCServiceDescriptor *service, void *request,
                         void (*each)(const vg_cli *cli, vg_arena *arena, const void *item)) {
    vg_exchange exchange;
    VG_TRY(vg_client_prepare(client, service, request, &exchange));
    *(uint32_t *)member_named(request, "page_size") = UINT32_MAX;
    char **token = member_named(request, "page_token");
    do {
        g_autoptr(vg_arena) arena = vg_arena_new();
        ProtobufCMessage *page;
        VG_TRY(vg_exchange_one(arena, NULL, exchange, &page));
        size_t count;
        const void *const *items = vg_field_values(page, page->descriptor->fields, &count);
        for (size_t i = 0; i < count; i++)
            each(client->cli, arena, items[i]);
        *token = vg_arena_text(client->arena, *(char **)member_named(page, "next_page_token"));
    } while (**token && !ferror(stdout));
    return vg_ok();
}

vg_status vg_client_read(vg_client *client, const char *path, size_t limit, ProtobufCBinaryData *field) {
    GBytes *file = NULL;
    VG_TRY(vg_file_read(path, limit, &file));
    *field = vg_field_of_bytes(client->arena, file);
    return vg_ok();
}

vg_status vg_client_read_model(vg_client *client, const char *path, ProtobufCBinaryData *field) {
    enum {
        FITS_A_REQUEST = 127 << 20
    };
    VG_TRY(vg_client_read(client, path, FITS_A_REQUEST, field));
    /* In a request, no bytes would mean no file. */
    return field->len
               ? vg_ok()
               : vg_fail(VG_INVALID_ARGUMENT, "%s is empty, and not a model: copy or train it again", path);
}

vg_status vg_client_choice(vg_client *client, const ProtobufCEnumDescriptor *type, const char *name,
                           void *value) {
    if (!name || (*(int *)value = vg_enum_value(type, name)))
        return vg_ok();
    const char *problem = vg_arena_printf(client->arena, "\"%s\" is not one of:", name);
    for (unsigned i = 1; i < type->n_values; i++)
        problem =
            vg_arena_printf(client->arena, "%s %s", problem,
                            g_strdelimit(vg_enum_name(client->arena, type, type->values[i].value), "_", '-'));
    return vg_cli_misuse(client->cli, problem);
}
