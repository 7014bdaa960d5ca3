/* A command's connection to the coordinator of the site that --site names. */
#pragma once

#include "cli/shell/command.h"
#include "common/rpc/client.h"

/* Declare it as `g_auto(vg_client) client = {0};`. */
typedef struct {
    vg_cli *cli;
    vg_arena *arena; /* holds requests and responses; the command's, unless replaced */
    vg_config *config;
    vg_channel *channel;
    char *request_key; /* from --request-key; never NULL once parsed */
} vg_client;

void vg_client_clear(vg_client *client);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_client, vg_client_clear)

/* Parses the command line as vg_cli_parse does, and reads the site's configuration. */
VG_MUST_USE vg_status vg_client_parse(vg_client *client, vg_cli *cli, const GOptionEntry *options, int fewest,
                                      int most);

/* For a command that makes its own site. */
VG_MUST_USE vg_status vg_client_open(vg_client *client, vg_cli *cli, const char *folder);

/* A call on the client's channel, which the first use opens. A request that has a request_key field gets the
 * one from the command line. A certificate in the last third of its life is renewed first. */
VG_MUST_USE vg_status vg_client_prepare(vg_client *client, const ProtobufCServiceDescriptor *service,
                                        void *request, vg_exchange *exchange);

/* `response` points to a message pointer, or is NULL. */
VG_MUST_USE vg_status vg_client_call(vg_client *client, const ProtobufCServiceDescriptor *service,
                                     void *request, void *response);
VG_MUST_USE vg_status vg_client_stream(vg_client *client, const ProtobufCServiceDescriptor *service,
                                       void *request, vg_status (*each)(void *context, const void *response),
                                       void *context);

/* Calls a listing page after page, and passes `each` every item. */
VG_MUST_USE vg_status vg_client_list(vg_client *client, const ProtobufCServiceDescriptor *service,
                                     void *request,
                                     void (*each)(const vg_cli *cli, vg_arena *arena, const void *item));

/* Renews the client's certificate and saves it, with the authorities. The next call connects with it. */
VG_MUST_USE vg_status vg_client_renew(vg_client *client, PbCertificate **renewed);

/* Has a certificate issued, and saves it with its key. */
VG_MUST_USE vg_status vg_client_issue_to_file(vg_client *client, PbIssueCertificateRequest *wanted,
                                              const char *path);

/* Replaces each service's certificate that the folder has. */
VG_MUST_USE vg_status vg_client_reissue_services(vg_client *client);

/* A file's contents as a field of a request. */
VG_MUST_USE vg_status vg_client_read(vg_client *client, const char *path, size_t limit,
                                     ProtobufCBinaryData *field);

VG_MUST_USE vg_status vg_client_read_model(vg_client *client, const char *path, ProtobufCBinaryData *field);

/* An enum value by its short name, or a usage error that lists the names. NULL gives 0. */
VG_MUST_USE vg_status vg_client_choice(vg_client *client, const ProtobufCEnumDescriptor *type,
                                       const char *name, void *value);

static inline char *vg_or_empty(char *text) {
    return text ? text : "";
}
