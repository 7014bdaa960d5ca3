#include "services/coordinator/state/certificates.h"

#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/authorities.h"

#define CERTIFICATE_COLUMNS "SELECT serial, role, name, expires, revoked, lineage FROM certificates "

static PbCertificate *certificate_of_row(vg_arena *arena, const vg_value *row) {
    PbCertificate *certificate = vg_new(arena, PbCertificate);
    *certificate =
        (PbCertificate){certificate->base,     vg_id_text(arena, row[0].number),       (PbRole)row[1].number,
                        vg_value_text(row[2]), vg_timestamp_new(arena, row[3].number), row[4].number != 0};
    return certificate;
}

vg_status vg_certificate_find(vg_work *work, int64_t serial, PbCertificate **certificate, int64_t *lineage) {
    const vg_value *row;
    VG_TRY(vg_query_row(&work->tx, VG_SQL(CERTIFICATE_COLUMNS "WHERE serial = $1", vg_number(serial)), &row));
    if (!row)
        return vg_fail(VG_NOT_FOUND,
                       "the site has no certificate %016" PRIx64 ": see `veingate certificate list`", serial);
    *certificate = certificate_of_row(work->arena, row);
    *lineage = row[5].number;
    return vg_ok();
}

vg_status vg_certificate_admit(vg_work *work, const vg_identity *caller, int64_t *lineage) {
    PbCertificate *certificate;
    vg_status status = vg_certificate_find(work, caller->serial, &certificate, lineage);
    /* One that cannot be listed could not be revoked either. */
    if (status.code == VG_NOT_FOUND)
        return vg_fail(
            VG_UNAUTHENTICATED,
            "the certificate is newer than the backup that the site was restored from: issue another");
    VG_TRY(status);
    return certificate->revoked
               ? vg_fail(VG_UNAUTHENTICATED,
                         "the certificate has been revoked: have an administrator issue another")
               : vg_ok();
}

vg_status vg_certificates_after(vg_work *work, int64_t after, size_t most, PbListCertificatesResponse *page) {
    vg_rows rows;
    VG_TRY(vg_query(&work->tx,
                    VG_SQL(CERTIFICATE_COLUMNS "WHERE serial > $1 ORDER BY serial LIMIT $2", vg_number(after),
                           vg_number((int64_t)most)),
                    &rows));
    for (size_t i = 0; i < rows.count; i++)
        vg_append(work->arena, page, certificates, certificate_of_row(work->arena, rows.at[i]));
    return vg_ok();
}

vg_status vg_certificates_revoke(vg_work *work, int64_t lineage) {
    return vg_execute(&work->tx,
                      VG_SQL("UPDATE certificates SET revoked = 1 WHERE lineage = $1", vg_number(lineage)));
}

/* The host names of a service's certificate, ending in NULL. */
static vg_status service_hosts(vg_arena *arena, const char *name, const PbIssueCertificateRequest *wanted,
                               const char ***hosts) {
    bool known = g_str_has_prefix(name, "device/") && vg_is_device_name(strchr(name, '/') + 1);
    for (int id = 0; id < VG_SERVICE_COUNT; id++)
        known |= !strcmp(name, vg_service_names[id]);
    if (!known)
        return vg_fail(VG_INVALID_ARGUMENT, "a service's name is capture, preprocess, liveness, feature, "
                                            "matcher, coordinator or device/NAME");
    const char **next = *hosts = vg_arena_array(arena, const char *, wanted->n_hosts + 3);
    *next++ = vg_arena_keep(arena, vg_service_host(name), g_free);
    /* The site's own capture service has whichever cameras its configuration gives it. */
    if (!strcmp(name, vg_service_names[VG_CAPTURE]))
        *next++ = vg_arena_keep(arena, vg_service_host("device/*"), g_free);
    for (size_t i = 0; i < wanted->n_hosts; i++)
        *next++ = wanted->hosts[i];
    return vg_ok();
}

vg_status vg_certificate_issue(vg_work *work, const PbIssueCertificateRequest *wanted, int64_t lineage,
                               PbCredentials **credentials) {
    char *name = wanted->name;
    VG_TRY(vg_name_check(work->arena, "the holder's name", &name));
    if (!wanted->role)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the role is missing: administrator, enroller, door, auditor or service");
    if (wanted->days > VG_MOST_DAYS)
        return vg_fail(VG_INVALID_ARGUMENT, "a certificate may last %d days at most: ask for fewer",
                       VG_MOST_DAYS);
    if (wanted->n_hosts &&
        (wanted->role != PB_ROLE_SERVICE || strcmp(name, vg_service_names[VG_COORDINATOR]) != 0))
        return vg_fail(VG_INVALID_ARGUMENT, "only the coordinator's certificate takes hosts: leave them out");
    const char **hosts = NULL;
    if (wanted->role == PB_ROLE_SERVICE)
        VG_TRY(service_hosts(work->arena, name, wanted, &hosts));

    vg_authorities authorities;
    vg_pem_pair issued;
    VG_TRY(vg_authorities_read(work, &authorities));
    /* It starts an hour early, for a door whose clock is behind. */
    vg_identity holder = {
        (vg_role)wanted->role, .serial = vg_work_new_id(work), .issued_us = work->now - G_TIME_SPAN_HOUR,
        .expires_us = work->now + (wanted->days ? wanted->days : VG_CLIENT_DAYS) * G_TIME_SPAN_DAY};
    g_strlcpy(holder.name, name, sizeof holder.name);
    VG_TRY(vg_authority_issue(work->arena, authorities.issuer, &holder, hosts, wanted->request_pem, &issued));
    VG_TRY(
        vg_execute(&work->tx, VG_SQL("INSERT INTO certificates VALUES ($1, $2, $3, $4, $5, $6, 0)",
                                     vg_number(holder.serial), vg_number(lineage ? lineage : holder.serial),
                                     vg_number(authorities.issuing), vg_number(holder.role), vg_text(name),
                                     vg_number(holder.expires_us))));

    PbCredentials *made = *credentials = vg_new(work->arena, PbCredentials);
    *made = (PbCredentials){made->base, NULL, issued.certificate, issued.key, authorities.trusted_pem};
    int64_t stored_lineage;
    VG_TRY(vg_certificate_find(work, holder.serial, &made->certificate, &stored_lineage));
    return vg_audit_note(work, PB_EVENT_KIND_CERTIFICATE_ISSUED, 0, holder.role == VG_ROLE_DOOR ? name : "",
                         "%016" PRIx64 " %s to %s/%s", holder.serial, lineage ? "renewed" : "issued",
                         vg_role_name(holder.role), name);
}
