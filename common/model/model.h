/* The file format of every model: versioned, checksummed, a JSON description and named arrays.
 *
 *   "VGMODEL\n", container version (u32), JSON length (u32), JSON, arrays (each 64-byte aligned), BLAKE2b-256
 *
 * Numbers are little-endian. The checksum covers all before it and is also the model's name. The JSON holds
 * "kind", that kind's own "version", the trainer's "about" object and the place of each array. */
#pragma once

#include "common/base/status.h"

#include <jansson.h>
#include <stdint.h>

enum {
    VG_MODEL_HASH_BYTES = 32,
    VG_MODEL_MAX_BYTES = 512 << 20
};

/* The kinds of model. */
#define VG_PROJECTION_MODEL "projection"
#define VG_LIVENESS_MODEL "liveness"

typedef struct {
    const char *name;
    const void *data;
    size_t size; /* in bytes */
} vg_model_array;

/* The bytes of a model file, which the caller unrefs. `about` is only read. */
GBytes *vg_model_pack(const char *kind, int version, json_t *about, const vg_model_array *arrays,
                      size_t count);

typedef struct vg_model vg_model;

/* Checks the file, and that it is of this kind. The model keeps its own reference to `bytes`. */
VG_MUST_USE vg_status vg_model_open(GBytes *bytes, const char *kind, vg_model **model);

/* The same for a path; a failure names it. */
VG_MUST_USE vg_status vg_model_read(const char *path, const char *kind, vg_model **model);

/* Models are immutable and reference-counted. All that the getters return lives as long as the model. */
vg_model *vg_model_ref(vg_model *model);
void vg_model_unref(vg_model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_model, vg_model_unref)

int vg_model_version(const vg_model *model);
json_t *vg_model_about(const vg_model *model);
GBytes *vg_model_bytes(const vg_model *model);
const uint8_t *vg_model_hash(const vg_model *model);
const char *vg_model_id(const vg_model *model); /* the hash in hexadecimal */

/* The named array, which must hold exactly `size` bytes. It is aligned for any scalar type. */
VG_MUST_USE vg_status vg_model_get(const vg_model *model, const char *name, size_t size, const void **data);
