/* A private certificate authority, on P-256 keys. All results are PEM text in the caller's arena. */
#pragma once

#include "common/base/arena.h"
#include "common/pki/identity.h"

typedef struct {
    char *certificate, *key;
} vg_pem_pair;

VG_MUST_USE vg_status vg_authority_create(vg_arena *arena, int64_t serial, vg_pem_pair *authority);

/* Certifies the holder's role, name, serial and times. With a PKCS #10 request its key is certified, and
 * issued->key is empty; with an empty one a key is made. `hosts`, for a server, ends in NULL; NULL makes a
 * certificate that is good for a client alone. */
VG_MUST_USE vg_status vg_authority_issue(vg_arena *arena, vg_pem_pair authority, const vg_identity *holder,
                                         const char *const *hosts, const char *request_pem,
                                         vg_pem_pair *issued);
