/* The model of kind "projection": the linear map to the scan vector, and the calibration of scores. */
#pragma once

#include "common/model/model.h"
#include "common/template/calibration.h"

enum {
    VG_VECTOR_BYTES = 128
};

typedef enum {
    VG_MATCH_DEFAULT, /* projects the pooled vein code, and compares aligned vein codes */
    VG_MATCH_PAPER,   /* projects the pixels, and compares by Euclidean distance alone */
} vg_match_preset;

/* Owns nothing: the pointers are into a model, or the trainer's own. */
typedef struct {
    vg_match_preset preset;
    const float *mean;    /* vg_projection_inputs values */
    const float *weights; /* a row of VG_VECTOR_BYTES for each input; unused dimensions are zero */
    vg_calibration calibration;
} vg_projection;

const char *vg_match_preset_name(vg_match_preset preset);
VG_MUST_USE vg_status vg_match_preset_parse(const char *name, vg_match_preset *preset);

size_t vg_projection_inputs(vg_match_preset preset);

/* Validates a model. *projection is good for as long as the model is. */
VG_MUST_USE vg_status vg_projection_of(const vg_model *model, vg_projection *projection);

/* The model file, which the caller unrefs. Adds "preset" to `about`. */
GBytes *vg_projection_pack(const vg_projection *projection, json_t *about);

/* Centres `count` rows of inputs in place, and writes a row of VG_VECTOR_BYTES coordinates for each. */
void vg_project(const vg_projection *projection, float *inputs, size_t count, float *coordinates);
