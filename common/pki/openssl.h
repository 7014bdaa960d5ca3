/* Cleanup for the OpenSSL types that this folder uses. */
#pragma once

#include <glib.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GENERAL_NAMES, GENERAL_NAMES_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_EXTENSION, X509_EXTENSION_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_REQ, X509_REQ_free)

/* The empty passphrase keeps OpenSSL from prompting for one. */
static inline X509 *vg_pem_certificate(const char *pem) {
    g_autoptr(BIO) source = BIO_new_mem_buf(pem, -1);
    return PEM_read_bio_X509(source, NULL, NULL, "");
}

static inline EVP_PKEY *vg_pem_key(const char *pem) {
    g_autoptr(BIO) source = BIO_new_mem_buf(pem, -1);
    return PEM_read_bio_PrivateKey(source, NULL, NULL, "");
}
