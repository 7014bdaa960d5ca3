/* Key files: the line "veingate-keys 1", then "KIND ID KEY" lines in hexadecimal, oldest first.
 *
 * A coordinator's file has the audit key and the master keys. A matcher's has only the template key derived
 * from each master key, under the same id. A keyring is thread-safe. */
#pragma once

#include "common/crypto/seal.h"

typedef enum {
    VG_KEY_AUDIT,
    VG_KEY_MASTER,
    VG_KEY_TEMPLATE
} vg_key_kind;

typedef struct vg_keyring vg_keyring;

VG_MUST_USE vg_status vg_keyring_open(const char *path, vg_keyring **ring);
void vg_keyring_free(vg_keyring *ring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_keyring, vg_keyring_free)

/* An id that it does not know makes it read the file again, so a key can be added while serving. */
VG_MUST_USE vg_status vg_keyring_get(vg_keyring *ring, vg_key_kind kind, int64_t id, vg_key *key);

/* Reads the file again, and gives the id of the last key of this kind. */
VG_MUST_USE vg_status vg_keyring_newest(vg_keyring *ring, vg_key_kind kind, int64_t *id);

/* A keyring in memory with a new audit key and master key. */
vg_keyring *vg_keyring_generate(void);
void vg_keyring_add_master(vg_keyring *ring);

/* Writes a coordinator's file, or under `templates_only` a matcher's. */
VG_MUST_USE vg_status vg_keyring_write(vg_keyring *ring, const char *path, bool templates_only);
