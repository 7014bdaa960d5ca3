#include "common/crypto/keyring.h"

#include "common/base/file.h"
#include "common/base/lock.h"

#include <inttypes.h>
#include <sodium.h>

static const char HEADER[] = "veingate-keys 1";
static const char *const KINDS[] = {"audit", "master", "template"};

typedef struct {
    vg_key_kind kind;
    int64_t id;
    vg_key key;
} entry;

struct vg_keyring {
    char *path; /* NULL for one that was generated */
    pthread_mutex_t lock;
    GPtrArray *entries;
};

static void wipe_entry(void *key) {
    sodium_memzero(key, sizeof(entry));
    g_free(key);
}

static void add(GPtrArray *entries, vg_key_kind kind, int64_t id, const vg_key *key) {
    entry *added = g_new(entry, 1);
    *added = (entry){kind, id, *key};
    g_ptr_array_add(entries, added);
    if (kind == VG_KEY_MASTER) {
        g_auto(vg_key) derived = vg_key_derive(key, "templates");
        add(entries, VG_KEY_TEMPLATE, id, &derived);
    }
}

static bool add_line(GPtrArray *entries, char *line) {
    char *rest = NULL;
    const char *name = strtok_r(line, " ", &rest), *id_text = strtok_r(NULL, " ", &rest),
               *hex = strtok_r(NULL, " ", &rest);
    guint64 id;
    size_t size;
    g_auto(vg_key) key = {0};
    if (!hex || !g_ascii_string_to_unsigned(id_text, 16, 1, INT64_MAX, &id, NULL) ||
        sodium_hex2bin(key.bytes, sizeof key, hex, strlen(hex), NULL, &size, NULL) || size != sizeof key)
        return false;
    for (size_t kind = 0; kind < G_N_ELEMENTS(KINDS); kind++)
        if (!strcmp(name, KINDS[kind])) {
            add(entries, (vg_key_kind)kind, (int64_t)id, &key);
            return true;
        }
    return false;
}

static vg_status reload(vg_keyring *ring) {
    if (!ring->path)
        return vg_ok();
    g_autoptr(GBytes) file = NULL;
    VG_TRY(vg_file_read(ring->path, 1 << 20, &file));
    g_autoptr(vg_arena) wiped = vg_arena_new();
    char *text = vg_arena_text(wiped, g_bytes_get_data(file, NULL)), *rest = NULL;
    sodium_memzero((void *)g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    char *line = strtok_r(text, "\r\n", &rest);
    if (!line || !g_str_has_suffix(g_strchomp(line), HEADER))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "%s is not a key file: it does not start with \"%s\"; use one from the site's keys "
                       "folder, or from `veingate key export`",
                       ring->path, HEADER);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(wipe_entry);
    for (int number = 1; (line = strtok_r(NULL, "\r\n", &rest)); number++)
        if (*g_strstrip(line) && !add_line(entries, line))
            return vg_fail(
                VG_INVALID_ARGUMENT,
                "%s is damaged at key %d: copy it again, from the site or from `veingate key export`",
                ring->path, number);
    g_ptr_array_unref(ring->entries);
    ring->entries = g_steal_pointer(&entries);
    return vg_ok();
}

static vg_keyring *empty_ring(const char *path) {
    vg_keyring *ring = g_new(vg_keyring, 1);
    *ring =
        (vg_keyring){g_strdup(path), PTHREAD_MUTEX_INITIALIZER, g_ptr_array_new_with_free_func(wipe_entry)};
    return ring;
}

vg_status vg_keyring_open(const char *path, vg_keyring **ring) {
    g_autoptr(vg_keyring) opened = empty_ring(path);
    VG_TRY(reload(opened));
    *ring = g_steal_pointer(&opened);
    return vg_ok();
}

void vg_keyring_free(vg_keyring *ring) {
    if (!ring)
        return;
    g_ptr_array_unref(ring->entries);
    g_free(ring->path);
    g_free(ring);
}

/* An id of 0 finds the last of its kind. */
static const entry *find(const vg_keyring *ring, vg_key_kind kind, int64_t id) {
    for (guint i = ring->entries->len; i-- > 0;) {
        const entry *key = ring->entries->pdata[i];
        if (key->kind == kind && (!id || key->id == id))
            return key;
    }
    return NULL;
}

vg_status vg_keyring_get(vg_keyring *ring, vg_key_kind kind, int64_t id, vg_key *key) {
    VG_HOLD(&ring->lock);
    if (!find(ring, kind, id))
        VG_TRY(reload(ring));
    const entry *found = find(ring, kind, id);
    if (!found)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "%s lacks the %s key %016" PRIx64
                       ": it is another site's, or older than the last `veingate key rotate`",
                       ring->path, KINDS[kind], id);
    *key = found->key;
    return vg_ok();
}

vg_status vg_keyring_newest(vg_keyring *ring, vg_key_kind kind, int64_t *id) {
    VG_HOLD(&ring->lock);
    VG_TRY(reload(ring));
    const entry *found = find(ring, kind, 0);
    if (!found)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "%s has no %s key: use the coordinator's key file, or one from `veingate key export`",
                       ring->path, KINDS[kind]);
    *id = found->id;
    return vg_ok();
}

static void add_random(vg_keyring *ring, vg_key_kind kind) {
    VG_HOLD(&ring->lock);
    g_auto(vg_key) key = vg_key_random();
    add(ring->entries, kind, vg_random_id(), &key);
}

vg_keyring *vg_keyring_generate(void) {
    vg_keyring *ring = empty_ring(NULL);
    add_random(ring, VG_KEY_AUDIT);
    add_random(ring, VG_KEY_MASTER);
    return ring;
}

void vg_keyring_add_master(vg_keyring *ring) {
    add_random(ring, VG_KEY_MASTER);
}

vg_status vg_keyring_write(vg_keyring *ring, const char *path, bool templates_only) {
    enum {
        LINE_BYTES = 100
    };
    VG_HOLD(&ring->lock);
    g_autoptr(vg_arena) wiped = vg_arena_new();
    char *text = vg_arena_alloc(wiped, ring->entries->len + 1, LINE_BYTES);
    char *end = text + g_snprintf(text, LINE_BYTES, "%s\n", HEADER);
    for (guint i = 0; i < ring->entries->len; i++) {
        const entry *key = ring->entries->pdata[i];
        if ((key->kind == VG_KEY_TEMPLATE) != templates_only)
            continue;
        char *hex =
            sodium_bin2hex(vg_arena_alloc(wiped, LINE_BYTES, 1), LINE_BYTES, key->key.bytes, sizeof key->key);
        end += g_snprintf(end, LINE_BYTES, "%s %016" PRIx64 " %s\n", KINDS[key->kind], key->id, hex);
    }
    return vg_file_write(path, (vg_span){(uint8_t *)text, (size_t)(end - text)}, 0600);
}
