#include "common/pki/identity.h"

#include "common/base/file.h"
#include "common/pki/openssl.h"

#include <string.h>

static const char *const ROLES[] = {"none", "administrator", "enroller", "door", "auditor", "service"};

const char *vg_role_name(vg_role role) {
    return ROLES[(size_t)role < G_N_ELEMENTS(ROLES) ? role : VG_ROLE_NONE];
}

static int64_t microseconds(const ASN1_TIME *time) {
    struct tm parts;
    return ASN1_TIME_to_tm(time, &parts) ? timegm(&parts) * (int64_t)G_USEC_PER_SEC : 0;
}

static void read_uri(const ASN1_IA5STRING *text, vg_identity *identity) {
    g_autofree char *uri =
        g_strndup((const char *)ASN1_STRING_get0_data(text), (size_t)ASN1_STRING_length(text));
    for (size_t role = 1; role < G_N_ELEMENTS(ROLES); role++) {
        g_autofree char *prefix = g_strdup_printf("veingate:%s/", ROLES[role]);
        g_autofree char *name =
            g_str_has_prefix(uri, prefix) ? g_uri_unescape_string(uri + strlen(prefix), NULL) : NULL;
        if (name && g_utf8_validate(name, -1, NULL) &&
            g_strlcpy(identity->name, name, sizeof identity->name) < sizeof identity->name)
            identity->role = (vg_role)role;
    }
}

vg_status vg_identity_read(const char *pem, vg_identity *identity) {
    g_autoptr(X509) certificate = vg_pem_certificate(pem);
    if (!certificate)
        return vg_fail(VG_UNAUTHENTICATED,
                       "there is no certificate: get one from `veingate certificate issue`");
    *identity = (vg_identity){.issued_us = microseconds(X509_get0_notBefore(certificate)),
                              .expires_us = microseconds(X509_get0_notAfter(certificate))};
    g_autoptr(GENERAL_NAMES) names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    for (int i = 0; i < sk_GENERAL_NAME_num(names); i++)
        if (sk_GENERAL_NAME_value(names, i)->type == GEN_URI)
            read_uri(sk_GENERAL_NAME_value(names, i)->d.uniformResourceIdentifier, identity);
    if (!identity->role || !ASN1_INTEGER_get_int64(&identity->serial, X509_get0_serialNumber(certificate)))
        return vg_fail(VG_UNAUTHENTICATED,
                       "the certificate names no role: get one from `veingate certificate issue`");
    return vg_ok();
}

vg_status vg_identity_check_file(const char *path, vg_identity *identity) {
    g_autoptr(GBytes) file = NULL;
    VG_TRY(vg_file_read(path, 1 << 20, &file));
    const char *pem = g_bytes_get_data(file, NULL);
    VG_TRY(vg_within(path, vg_identity_read(pem, identity)));
    g_autoptr(X509) certificate = vg_pem_certificate(pem);
    g_autoptr(EVP_PKEY) key = vg_pem_key(pem);
    if (!key || !X509_check_private_key(certificate, key))
        return vg_fail(
            VG_UNAUTHENTICATED,
            "%s does not hold the private key of its certificate: put both in it, or issue another", path);
    if (identity->expires_us <= g_get_real_time())
        return vg_fail(VG_UNAUTHENTICATED,
                       "the certificate in %s has expired: an administrator can issue another, "
                       "and `veingate certificate reset` replaces the site's own",
                       path);
    return vg_ok();
}

char *vg_service_host(const char *service) {
    const char *slash = strchr(service, '/');
    return slash ? g_strconcat(slash + 1, ".device.veingate", NULL) : g_strconcat(service, ".veingate", NULL);
}
