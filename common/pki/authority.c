#include "common/pki/authority.h"

#include "common/pki/openssl.h"

#include <inttypes.h>
#include <string.h>

enum {
    AUTHORITY_YEARS = 25,
    FEWEST_KEY_BITS = 112,
    COMMON_NAME_CHARACTERS = 64
};

static bool extend(X509 *certificate, X509 *issuer, int kind, const char *value) {
    X509V3_CTX context;
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    g_autoptr(X509_EXTENSION) extension = X509V3_EXT_conf_nid(NULL, &context, kind, value);
    return extension && X509_add_ext(certificate, extension, -1);
}

static bool add_subject_part(X509 *certificate, const char *part, const char *text) {
    return X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), part, MBSTRING_UTF8,
                                      (const uint8_t *)text, -1, -1, 0);
}

/* The common name is for people who read certificates; programs read the URI name. */
static bool describe(X509 *certificate, X509 *issuer, const vg_identity *holder, const char *unit,
                     EVP_PKEY *key) {
    g_autofree char *common_name =
        g_utf8_substring(holder->name, 0, MIN(g_utf8_strlen(holder->name, -1), COMMON_NAME_CHARACTERS));
    return X509_set_version(certificate, X509_VERSION_3) && X509_set_pubkey(certificate, key) &&
           ASN1_INTEGER_set_int64(X509_get_serialNumber(certificate), holder->serial) &&
           ASN1_TIME_set(X509_getm_notBefore(certificate), holder->issued_us / G_USEC_PER_SEC) &&
           ASN1_TIME_set(X509_getm_notAfter(certificate), holder->expires_us / G_USEC_PER_SEC) &&
           add_subject_part(certificate, "OU", unit) && add_subject_part(certificate, "CN", common_name) &&
           X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
           extend(certificate, issuer, NID_subject_key_identifier, "hash");
}

static char *drain(vg_arena *arena, BIO *written) {
    char *data;
    long size = BIO_get_mem_data(written, &data);
    return vg_arena_copy(arena, data, (size_t)size);
}

static bool sign(vg_arena *arena, X509 *certificate, EVP_PKEY *signer, EVP_PKEY *new_key, vg_pem_pair *pair) {
    g_autoptr(BIO) public_part = BIO_new(BIO_s_mem());
    g_autoptr(BIO) secret_part = BIO_new(BIO_s_secmem());
    if (!X509_sign(certificate, signer, EVP_sha256()) || !PEM_write_bio_X509(public_part, certificate) ||
        (new_key && !PEM_write_bio_PrivateKey(secret_part, new_key, NULL, NULL, 0, NULL, NULL)))
        return false;
    *pair = (vg_pem_pair){drain(arena, public_part), drain(arena, secret_part)};
    return true;
}

vg_status vg_authority_create(vg_arena *arena, int64_t serial, vg_pem_pair *authority) {
    int64_t now = g_get_real_time();
    vg_identity self = {.serial = serial,
                        .issued_us = now - G_TIME_SPAN_DAY,
                        .expires_us = now + AUTHORITY_YEARS * 365 * G_TIME_SPAN_DAY};
    g_snprintf(self.name, sizeof self.name, "Veingate authority %" PRIx64, serial);
    g_autoptr(EVP_PKEY) key = EVP_EC_gen("P-256");
    g_autoptr(X509) certificate = X509_new();
    if (!key || !describe(certificate, certificate, &self, "authority", key) ||
        !extend(certificate, certificate, NID_basic_constraints, "critical,CA:TRUE,pathlen:0") ||
        !extend(certificate, certificate, NID_key_usage, "critical,keyCertSign") ||
        !sign(arena, certificate, key, key, authority))
        return vg_fail(VG_INTERNAL, "OpenSSL could not make a certificate authority");
    return vg_ok();
}

static vg_status key_of_request(const char *pem, EVP_PKEY **key) {
    g_autoptr(BIO) source = BIO_new_mem_buf(pem, -1);
    g_autoptr(X509_REQ) request = PEM_read_bio_X509_REQ(source, NULL, NULL, "");
    *key = request ? X509_REQ_get_pubkey(request) : NULL;
    if (!*key || X509_REQ_verify(request, *key) != 1)
        return vg_fail(VG_INVALID_ARGUMENT, "request_pem is not a signed PKCS #10 request in PEM: make one "
                                            "with `openssl req -new`, or leave it out");
    if (EVP_PKEY_get_security_bits(*key) < FEWEST_KEY_BITS)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the key in request_pem is too weak: use P-256, or RSA of 2048 bits");
    return vg_ok();
}

/* OpenSSL takes the names as a comma-separated list, so nothing that a user wrote may hold a comma. */
static vg_status list_names(const vg_identity *holder, const char *const *hosts, GString *names) {
    g_string_printf(names, "URI:veingate:%s/", vg_role_name(holder->role));
    g_string_append_uri_escaped(names, holder->name, NULL, false);
    for (; hosts && *hosts; hosts++) {
        bool address = g_hostname_is_ip_address(*hosts);
        if (!address && !g_regex_match_simple("^(\\*\\.)?[\\w-]+(\\.[\\w-]+)*\\z", *hosts, G_REGEX_RAW, 0))
            return vg_fail(VG_INVALID_ARGUMENT, "\"%s\" is not a host name or an address", *hosts);
        g_string_append_printf(names, ",%s:%s", address ? "IP" : "DNS", *hosts);
    }
    return vg_ok();
}

vg_status vg_authority_issue(vg_arena *arena, vg_pem_pair authority, const vg_identity *holder,
                             const char *const *hosts, const char *request_pem, vg_pem_pair *issued) {
    g_autoptr(GString) names = g_string_new(NULL);
    VG_TRY(list_names(holder, hosts, names));
    g_autoptr(EVP_PKEY) key = *request_pem ? NULL : EVP_EC_gen("P-256");
    if (*request_pem)
        VG_TRY(key_of_request(request_pem, &key));
    g_autoptr(X509) issuer = vg_pem_certificate(authority.certificate);
    g_autoptr(EVP_PKEY) signer = vg_pem_key(authority.key);
    g_autoptr(X509) certificate = X509_new();
    if (!key || !issuer || !signer ||
        !describe(certificate, issuer, holder, vg_role_name(holder->role), key) ||
        !extend(certificate, issuer, NID_basic_constraints, "critical,CA:FALSE") ||
        !extend(certificate, issuer, NID_key_usage, "critical,digitalSignature") ||
        !extend(certificate, issuer, NID_ext_key_usage, hosts ? "clientAuth,serverAuth" : "clientAuth") ||
        !extend(certificate, issuer, NID_authority_key_identifier, "keyid:always") ||
        !extend(certificate, issuer, NID_subject_alt_name, names->str) ||
        !sign(arena, certificate, signer, *request_pem ? NULL : key, issued))
        return vg_fail(VG_INTERNAL, "OpenSSL could not make the certificate");
    return vg_ok();
}
