/* Who a certificate says its holder is. Role and name stand in a URI name: veingate:door/Front%20door. */
#pragma once

#include "common/base/status.h"

#include <stdint.h>

/* Numbered as veingate.v1.Role. */
typedef enum {
    VG_ROLE_NONE = 0,
    VG_ROLE_ADMINISTRATOR = 1,
    VG_ROLE_ENROLLER = 2,
    VG_ROLE_DOOR = 3,
    VG_ROLE_AUDITOR = 4,
    VG_ROLE_SERVICE = 5,
} vg_role;

enum {
    VG_NAME_MAX_CHARACTERS = 256
};

typedef struct {
    vg_role role;
    char name[4 * VG_NAME_MAX_CHARACTERS + 1];
    int64_t serial;
    int64_t issued_us, expires_us;
} vg_identity;

const char *vg_role_name(vg_role role);

/* Reads the first certificate of the PEM text. It does not check the signature: TLS has. */
VG_MUST_USE vg_status vg_identity_read(const char *pem, vg_identity *identity);

/* Reads a PEM file, having checked that it holds a certificate in date, and its key. */
VG_MUST_USE vg_status vg_identity_check_file(const char *path, vg_identity *identity);

/* The host name in the certificate of a service ("matcher") or of a camera's capture service
 * ("device/lobby"). It is never resolved; a client asks for it, so that one service cannot pose as another.
 * The caller frees it. */
char *vg_service_host(const char *service);
