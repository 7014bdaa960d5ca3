#include "cli/site/credentials.h"

#include "common/base/file.h"
#include "services/coordinator/sheet/values.h"
#include "services/coordinator/state/certificates.h"

static vg_status write_text(const char *path, const char *text, int mode) {
    g_autofree char *folder = g_path_get_dirname(path);
    VG_TRY(vg_folder_make(folder, 0700));
    return vg_file_write(path, vg_span_of_text(text), mode);
}

vg_status vg_credentials_write(const PbCredentials *credentials, const char *identity,
                               const char *authorities) {
    g_autoptr(vg_arena) wiped = vg_arena_new();
    if (authorities)
        VG_TRY(write_text(authorities, credentials->authorities_pem, 0644));
    return write_text(
        identity, vg_arena_printf(wiped, "%s%s", credentials->certificate_pem, credentials->private_key_pem),
        0600);
}

PbIssueCertificateRequest *vg_service_certificate(vg_arena *arena, const vg_config *config,
                                                  vg_service_id service) {
    PbIssueCertificateRequest *wanted = vg_new(arena, PbIssueCertificateRequest);
    wanted->role = PB_ROLE_SERVICE;
    wanted->name = (char *)vg_service_names[service];
    wanted->days = VG_MOST_DAYS;
    if (service != VG_COORDINATOR)
        return wanted;
    const char *address = config->services[service].address, *host;
    int port;
    if (!address || vg_split_address(arena, address, &host, &port).code != VG_OK)
        host = "";
    wanted->hosts = vg_split_list(
        arena,
        vg_arena_printf(arena, "localhost,127.0.0.1,::1,%s,%s,%s", g_get_host_name(), host, config->hosts),
        &wanted->n_hosts);
    return wanted;
}

vg_status vg_own_credentials_issue(vg_work *work, vg_own_credentials *own) {
    for (int id = 0; id < VG_SERVICE_COUNT; id++)
        VG_TRY(vg_certificate_issue(
            work, vg_service_certificate(work->arena, work->site->config, (vg_service_id)id), 0,
            &own->of[id]));
    PbIssueCertificateRequest *administrator = vg_new(work->arena, PbIssueCertificateRequest);
    administrator->role = PB_ROLE_ADMINISTRATOR;
    administrator->name = "admin";
    return vg_certificate_issue(work, administrator, 0, &own->of[VG_SERVICE_COUNT]);
}

vg_status vg_own_credentials_write(const vg_config *config, const vg_own_credentials *own) {
    VG_TRY(vg_credentials_write(own->of[VG_SERVICE_COUNT], config->client_identity, config->authorities));
    for (int id = 0; id < VG_SERVICE_COUNT; id++)
        VG_TRY(vg_credentials_write(own->of[id], config->services[id].identity, NULL));
    return vg_ok();
}
