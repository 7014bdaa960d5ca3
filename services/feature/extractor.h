/* From an ROI to a template. A const extractor is safe to share between threads. */
#pragma once

#include "common/hand/advice.h"
#include "common/image/roi.h"
#include "common/template/template.h"

typedef struct vg_extractor vg_extractor;

/* The extractor keeps its own reference to the model. */
VG_MUST_USE vg_status vg_extractor_new(vg_model *projection, vg_extractor **extractor);
void vg_extractor_free(vg_extractor *extractor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_extractor, vg_extractor_free)

vg_match_preset vg_extractor_preset(const vg_extractor *extractor);

/* The caller unrefs *template_bytes. A blank, flat, saturated, noisy or striped ROI gets VG_ADVICE_NO_PATTERN
 * and no template. */
VG_MUST_USE vg_advice vg_extract(const vg_extractor *extractor, const vg_roi *roi, GBytes **template_bytes);

/* The two halves of that, for training. The first fills all of the features but the vector, and writes the
 * vg_projection_inputs values to project; it returns false if there is no pattern. The second projects them,
 * and spoils them in doing so. */
bool vg_describe(vg_match_preset preset, const vg_roi *roi, vg_features *features, float *inputs);
void vg_features_project(const vg_projection *projection, float *inputs, vg_features *features);
