#include "common/crypto/seal.h"

#include <sodium.h>

/* Sealed data is a version byte, a random nonce, the ciphertext and its tag. */
enum {
    VERSION = 1,
    HEAD_BYTES = 1 + crypto_aead_xchacha20poly1305_ietf_NPUBBYTES,
    OVERHEAD = HEAD_BYTES + crypto_aead_xchacha20poly1305_ietf_ABYTES,
};

void vg_key_wipe(vg_key *key) {
    sodium_memzero(key, sizeof *key);
}

vg_key vg_key_random(void) {
    vg_key key;
    randombytes_buf(&key, sizeof key);
    return key;
}

vg_key vg_key_derive(const vg_key *parent, const char *purpose) {
    vg_key key;
    crypto_generichash(key.bytes, sizeof key, (const uint8_t *)purpose, strlen(purpose), parent->bytes,
                       sizeof *parent);
    return key;
}

int64_t vg_random_id(void) {
    uint64_t bits;
    randombytes_buf(&bits, sizeof bits);
    return (int64_t)(bits % INT64_MAX) + 1;
}

static void hash_part(crypto_generichash_state *state, vg_span part) {
    uint64_t size = GUINT64_TO_LE(part.size);
    crypto_generichash_update(state, (const uint8_t *)&size, sizeof size);
    if (part.size)
        crypto_generichash_update(state, part.data, part.size);
}

vg_mac vg_mac_of(const vg_key *key, const char *purpose, const vg_span *parts, size_t count) {
    crypto_generichash_state state;
    vg_mac mac;
    crypto_generichash_init(&state, key ? key->bytes : NULL, key ? sizeof *key : 0, sizeof mac);
    hash_part(&state, vg_span_of_text(purpose));
    for (size_t i = 0; i < count; i++)
        hash_part(&state, parts[i]);
    crypto_generichash_final(&state, mac.bytes, sizeof mac);
    return mac;
}

bool vg_mac_equal(const vg_mac *mac, vg_span other) {
    return other.size == sizeof *mac && sodium_memcmp(mac, other.data, sizeof *mac) == 0;
}

static vg_mac digest(vg_binding binding) {
    return VG_MAC(NULL, binding.purpose, vg_span_of(binding.owner), vg_span_of(binding.item),
                  vg_span_of_text(binding.detail ? binding.detail : ""));
}

vg_span vg_seal(vg_arena *arena, const vg_key *key, vg_binding binding, vg_span plain) {
    uint8_t *sealed = vg_arena_alloc(arena, plain.size + OVERHEAD, 1);
    sealed[0] = VERSION;
    randombytes_buf(sealed + 1, HEAD_BYTES - 1);
    vg_mac bound = digest(binding);
    crypto_aead_xchacha20poly1305_ietf_encrypt(sealed + HEAD_BYTES, NULL, plain.data, plain.size, bound.bytes,
                                               sizeof bound, NULL, sealed + 1, key->bytes);
    return (vg_span){sealed, plain.size + OVERHEAD};
}

static vg_status open_into(const vg_key *key, vg_binding binding, vg_span sealed, uint8_t *plain,
                           size_t size) {
    vg_mac bound = digest(binding);
    if (sealed.size != size + OVERHEAD || sealed.data[0] != VERSION ||
        crypto_aead_xchacha20poly1305_ietf_decrypt(plain, NULL, NULL, sealed.data + HEAD_BYTES,
                                                   sealed.size - HEAD_BYTES, bound.bytes, sizeof bound,
                                                   sealed.data + 1, key->bytes))
        return vg_fail(VG_DATA_LOSS,
                       "a stored %s is damaged, or was moved from another row: restore a backup",
                       binding.purpose);
    return vg_ok();
}

vg_status vg_unseal(vg_arena *arena, const vg_key *key, vg_binding binding, vg_span sealed, vg_span *plain) {
    size_t size = MAX(sealed.size, OVERHEAD) - OVERHEAD;
    uint8_t *opened = vg_arena_alloc(arena, size + 1, 1);
    *plain = (vg_span){opened, size};
    return open_into(key, binding, sealed, opened, size);
}

vg_status vg_unseal_key(const vg_key *key, vg_binding binding, vg_span sealed, vg_key *inner) {
    return open_into(key, binding, sealed, inner->bytes, sizeof *inner);
}
