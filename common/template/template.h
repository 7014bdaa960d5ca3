/* A template: versioned bytes that name their model. One format serves for enrolment and as a probe.
 * docs/matching.md has the layout. */
#pragma once

#include "common/template/projection.h"
#include "common/template/vein_code.h"

enum {
    VG_TEMPLATE_MAX_BYTES = 48 + VG_VECTOR_BYTES + VG_CODE_VALUES / 2
};

/* What a template holds. */
typedef struct {
    vg_match_preset preset;
    int8_t vector[VG_VECTOR_BYTES]; /* the projection's coordinates, in units of `step` */
    float step;
    vg_vein_code code; /* absent under the paper preset */
} vg_features;

/* Rounds VG_VECTOR_BYTES coordinates into features->vector and features->step. */
void vg_features_set_vector(vg_features *features, const float *coordinates);

/* The caller unrefs the result. `model_hash` is the vg_model_hash of the projection. */
GBytes *vg_template_pack(const vg_features *features, const uint8_t *model_hash);

/* Validates the bytes. A template from another model is VG_FAILED_PRECONDITION. */
VG_MUST_USE vg_status vg_template_unpack(GBytes *template_bytes, const uint8_t *model_hash,
                                         vg_features *features);

/* The VG_VECTOR_BYTES of the scan vector, which live as long as the template does. */
VG_MUST_USE vg_status vg_template_vector(GBytes *template_bytes, const int8_t **vector);
