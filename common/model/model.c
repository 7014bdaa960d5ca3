#include "common/model/model.h"

#include "common/base/file.h"

#include <sodium.h>
#include <string.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

enum {
    CONTAINER_VERSION = 1,
    ALIGNMENT = 64,
    MAX_JSON_BYTES = 1 << 20
};
static const char MAGIC[8] = "VGMODEL\n";

typedef struct {
    char magic[8];
    uint32_t version, json_size;
} header;

struct vg_model {
    GBytes *bytes;
    json_t *json, *about, *places;
    int version;
    const uint8_t *arrays, *hash;
    char id[2 * VG_MODEL_HASH_BYTES + 1];
};

static size_t aligned(size_t size) {
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void checksum(const uint8_t *data, size_t size, uint8_t *hash) {
    crypto_generichash(hash, VG_MODEL_HASH_BYTES, data, size, NULL, 0);
}

GBytes *vg_model_pack(const char *kind, int version, json_t *about, const vg_model_array *arrays,
                      size_t count) {
    json_t *places = json_object();
    size_t arrays_size = 0;
    for (size_t i = 0; i < count; i++) {
        json_object_set_new(places, arrays[i].name,
                            json_pack("[II]", (json_int_t)arrays_size, (json_int_t)arrays[i].size));
        arrays_size += aligned(arrays[i].size);
    }
    json_auto_t *json =
        json_pack("{ss si sO so}", "kind", kind, "version", version, "about", about, "arrays", places);
    g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS);
    header head = {.version = CONTAINER_VERSION, .json_size = (uint32_t)strlen(text)};
    memcpy(head.magic, MAGIC, sizeof MAGIC);

    size_t at = aligned(sizeof head + head.json_size);
    uint8_t *file = g_malloc0(at + arrays_size + VG_MODEL_HASH_BYTES);
    memcpy(file, &head, sizeof head);
    memcpy(file + sizeof head, text, head.json_size);
    for (size_t i = 0; i < count; at += aligned(arrays[i++].size))
        if (arrays[i].size)
            memcpy(file + at, arrays[i].data, arrays[i].size);
    checksum(file, at, file + at);
    return g_bytes_new_take(file, at + VG_MODEL_HASH_BYTES);
}

static vg_status check_container(const uint8_t *file, size_t size, header *head) {
    if (size < sizeof *head + VG_MODEL_HASH_BYTES || memcmp(file, MAGIC, sizeof MAGIC) != 0)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "this is not a Veingate model file: give one that `veingate train` wrote");
    memcpy(head, file, sizeof *head);
    uint8_t hash[VG_MODEL_HASH_BYTES];
    size_t body = size - sizeof hash;
    checksum(file, body, hash);
    if (memcmp(hash, file + body, sizeof hash) != 0)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the model is damaged or truncated: its checksum is wrong; copy or train it again");
    if (head->version != CONTAINER_VERSION)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the model file has format version %u; upgrade Veingate to read it", head->version);
    if (head->json_size > MAX_JSON_BYTES || aligned(sizeof *head + head->json_size) > body)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the model is damaged: its description does not fit the file; copy or train it again");
    return vg_ok();
}

vg_status vg_model_open(GBytes *bytes, const char *kind, vg_model **model) {
    size_t size;
    const uint8_t *file = g_bytes_get_data(bytes, &size);
    header head;
    VG_TRY(check_container(file, size, &head));

    g_autoptr(vg_model) opened = g_atomic_rc_box_new0(vg_model);
    opened->bytes = (uintptr_t)file % _Alignof(max_align_t) ? g_bytes_new(file, size) : g_bytes_ref(bytes);
    file = g_bytes_get_data(opened->bytes, NULL);
    opened->arrays = file + aligned(sizeof head + head.json_size);
    opened->hash = file + size - VG_MODEL_HASH_BYTES;
    sodium_bin2hex(opened->id, sizeof opened->id, opened->hash, VG_MODEL_HASH_BYTES);
    opened->json = json_loadb((const char *)file + sizeof head, head.json_size, 0, NULL);
    const char *found;
    if (!opened->json || json_unpack(opened->json, "{ss si so so}", "kind", &found, "version",
                                     &opened->version, "about", &opened->about, "arrays", &opened->places))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the model is damaged: its description is unreadable; copy or train it again");
    if (strcmp(found, kind) != 0)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "this is a %s model, and a %s model is needed here: give the other file", found, kind);
    *model = g_steal_pointer(&opened);
    return vg_ok();
}

vg_status vg_model_read(const char *path, const char *kind, vg_model **model) {
    g_autoptr(GBytes) bytes = NULL;
    VG_TRY(vg_file_read(path, VG_MODEL_MAX_BYTES, &bytes));
    return vg_within(path, vg_model_open(bytes, kind, model));
}

vg_model *vg_model_ref(vg_model *model) {
    return g_atomic_rc_box_acquire(model);
}

static void clear(void *pointer) {
    vg_model *model = pointer;
    json_decref(model->json);
    g_bytes_unref(model->bytes);
}

void vg_model_unref(vg_model *model) {
    if (model)
        g_atomic_rc_box_release_full(model, clear);
}

int vg_model_version(const vg_model *model) {
    return model->version;
}

json_t *vg_model_about(const vg_model *model) {
    return model->about;
}

GBytes *vg_model_bytes(const vg_model *model) {
    return model->bytes;
}

const uint8_t *vg_model_hash(const vg_model *model) {
    return model->hash;
}

const char *vg_model_id(const vg_model *model) {
    return model->id;
}

vg_status vg_model_get(const vg_model *model, const char *name, size_t size, const void **data) {
    json_int_t offset, stored, room = model->hash - model->arrays;
    json_t *place = json_object_get(model->places, name);
    if (!place || json_unpack(place, "[II]", &offset, &stored) || offset < 0 || offset % ALIGNMENT ||
        offset > room || stored < 0 || stored > room - offset || (size_t)stored != size)
        return vg_fail(
            VG_INVALID_ARGUMENT,
            "the model is damaged: its array \"%s\" is missing or of the wrong size; copy or train it again",
            name);
    *data = model->arrays + offset;
    return vg_ok();
}
