#include "common/template/template.h"

#include "common/base/simd.h"

#include <math.h>
#include <string.h>

enum {
    VERSION = 1,
    CODE_BYTES = VG_CODE_VALUES / 2,
    NIBBLE_ZERO = 8,
};
static const char MAGIC[4] = {'V', 'G', 'T', 'P'};

typedef struct {
    char magic[4];
    uint16_t version, preset;
    uint8_t model_hash[VG_MODEL_HASH_BYTES];
    float step, redundancy;
    int8_t vector[VG_VECTOR_BYTES];
} header;
G_STATIC_ASSERT(sizeof(header) + CODE_BYTES == VG_TEMPLATE_MAX_BYTES);

static size_t size_for(vg_match_preset preset) {
    return sizeof(header) + (preset == VG_MATCH_DEFAULT ? CODE_BYTES : 0);
}

void vg_features_set_vector(vg_features *features, const float *coordinates) {
    float largest = 1e-20f;
    for (int i = 0; i < VG_VECTOR_BYTES; i++)
        largest = MAX(largest, fabsf(coordinates[i]));
    features->step = largest / INT8_MAX;
    for (int i = 0; i < VG_VECTOR_BYTES; i++)
        features->vector[i] = (int8_t)lrintf(coordinates[i] / features->step);
}

GBytes *vg_template_pack(const vg_features *features, const uint8_t *model_hash) {
    size_t size = size_for(features->preset);
    uint8_t *bytes = g_malloc(size);
    header head = {.version = VERSION, .preset = features->preset, .step = features->step, .redundancy = 1};
    memcpy(head.magic, MAGIC, sizeof MAGIC);
    memcpy(head.model_hash, model_hash, sizeof head.model_hash);
    memcpy(head.vector, features->vector, sizeof head.vector);
    if (features->preset == VG_MATCH_DEFAULT) {
        head.redundancy = features->code.redundancy;
        const int8_t *values = (const int8_t *)features->code.cells;
        for (int i = 0; i < CODE_BYTES; i++)
            bytes[sizeof head + i] = (values[i] + NIBBLE_ZERO) | (values[CODE_BYTES + i] + NIBBLE_ZERO) << 4;
    }
    memcpy(bytes, &head, sizeof head);
    return g_bytes_new_take(bytes, size);
}

static vg_status damaged(void) {
    return vg_fail(VG_INVALID_ARGUMENT, "the template is damaged: extract it again");
}

static vg_status read_header(GBytes *template_bytes, header *head) {
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(template_bytes, &size);
    if (size < sizeof *head || memcmp(bytes, MAGIC, sizeof MAGIC) != 0)
        return vg_fail(VG_INVALID_ARGUMENT, "this is not a Veingate template: extract it again");
    memcpy(head, bytes, sizeof *head);
    if (head->version != VERSION)
        return vg_fail(VG_INVALID_ARGUMENT, "the template has format version %u; upgrade Veingate to read it",
                       head->version);
    bool sound = head->preset <= VG_MATCH_PAPER && size == size_for(head->preset) && head->step > 0 &&
                 isfinite(head->step) && head->redundancy >= 1 && head->redundancy <= VG_CODE_VALUES;
    return sound ? vg_ok() : damaged();
}

/* False if a value lies past VG_CODE_LIMIT, which the comparison's 16-bit sums rely on. */
VG_HOT static bool unpack_code(const uint8_t *restrict packed, int8_t *restrict values) {
    uint8_t least = UINT8_MAX;
    for (int i = 0; i < CODE_BYTES; i++) {
        uint8_t low = packed[i] & 15, high = packed[i] >> 4, lesser = MIN(low, high);
        least = MIN(least, lesser);
        values[i] = (int8_t)(low - NIBBLE_ZERO);
        values[CODE_BYTES + i] = (int8_t)(high - NIBBLE_ZERO);
    }
    return least >= NIBBLE_ZERO - VG_CODE_LIMIT;
}

vg_status vg_template_unpack(GBytes *template_bytes, const uint8_t *model_hash, vg_features *features) {
    header head;
    VG_TRY(read_header(template_bytes, &head));
    if (memcmp(head.model_hash, model_hash, sizeof head.model_hash) != 0)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the template was made by another projection model: extract it again with this one");
    features->preset = head.preset;
    features->step = head.step;
    features->code.redundancy = head.redundancy;
    memcpy(features->vector, head.vector, sizeof head.vector);
    const uint8_t *bytes = g_bytes_get_data(template_bytes, NULL);
    if (head.preset == VG_MATCH_DEFAULT && !unpack_code(bytes + sizeof head, (int8_t *)features->code.cells))
        return damaged();
    return vg_ok();
}

vg_status vg_template_vector(GBytes *template_bytes, const int8_t **vector) {
    header head;
    VG_TRY(read_header(template_bytes, &head));
    *vector = (const int8_t *)g_bytes_get_data(template_bytes, NULL) + offsetof(header, vector);
    return vg_ok();
}
