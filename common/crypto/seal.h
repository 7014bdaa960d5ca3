/* Sealing (XChaCha20-Poly1305) and keyed hashes (BLAKE2b). */
#pragma once

#include "common/base/arena.h"
#include "common/base/span.h"
#include "common/base/status.h"

enum {
    VG_KEY_BYTES = 32
};

typedef struct {
    uint8_t bytes[VG_KEY_BYTES];
} vg_key;

/* Declare keys as `g_auto(vg_key) key = ...;`, and they are wiped. */
void vg_key_wipe(vg_key *key);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_key, vg_key_wipe)

vg_key vg_key_random(void);
vg_key vg_key_derive(const vg_key *parent, const char *purpose);

/* A random number from 1 to 2^63 - 1. */
int64_t vg_random_id(void);

typedef struct {
    uint8_t bytes[32];
} vg_mac;

/* Each part is hashed with its length, so no two lists of parts collide. */
vg_mac vg_mac_of(const vg_key *key, const char *purpose, const vg_span *parts, size_t count);
#define VG_MAC(key, purpose, ...)                                                                            \
    vg_mac_of((key), (purpose), (const vg_span[]){__VA_ARGS__},                                              \
              sizeof((const vg_span[]){__VA_ARGS__}) / sizeof(vg_span))

/* In constant time. */
bool vg_mac_equal(const vg_mac *mac, vg_span other);

/* What sealed data is and whose. It opens only with the same binding, so it cannot be moved to another row.
 */
typedef struct {
    const char *purpose;
    int64_t owner, item;
    const char *detail; /* may be NULL */
} vg_binding;

/* Results live in the arena; what is opened is followed by a NUL. Data that does not open is VG_DATA_LOSS. */
vg_span vg_seal(vg_arena *arena, const vg_key *key, vg_binding binding, vg_span plain);
VG_MUST_USE vg_status vg_unseal(vg_arena *arena, const vg_key *key, vg_binding binding, vg_span sealed,
                                vg_span *plain);
VG_MUST_USE vg_status vg_unseal_key(const vg_key *key, vg_binding binding, vg_span sealed, vg_key *inner);
