#include "services/feature/extractor.h"

#include "services/feature/vein_filter.h"

#include <cblas.h>

struct vg_extractor {
    vg_model *model;
    vg_projection projection;
};

vg_status vg_extractor_new(vg_model *projection, vg_extractor **extractor) {
    vg_projection read;
    VG_TRY(vg_projection_of(projection, &read));
    *extractor = g_new(vg_extractor, 1);
    **extractor = (vg_extractor){vg_model_ref(projection), read};
    return vg_ok();
}

void vg_extractor_free(vg_extractor *extractor) {
    if (extractor)
        vg_model_unref(extractor->model);
    g_free(extractor);
}

vg_match_preset vg_extractor_preset(const vg_extractor *extractor) {
    return extractor->projection.preset;
}

/* The paper's grey normalisation: the palm's pixels less their mean, at unit length. */
static void normalise_pixels(const vg_roi *roi, float *inputs) {
    int sum = 0, count = 0, size = sizeof roi->pixels;
    for (int i = 0; i < size; i++) {
        sum += roi->pixels[i];
        count += roi->pixels[i] != 0;
    }
    for (int i = 0; i < size; i++)
        inputs[i] = roi->pixels[i] ? roi->pixels[i] - (float)sum / count : 0;
    cblas_sscal(size, 1 / cblas_snrm2(size, inputs, 1), inputs, 1);
}

bool vg_describe(vg_match_preset preset, const vg_roi *roi, vg_features *features, float *inputs) {
    features->preset = preset;
    if (!vg_vein_code_of(roi, &features->code))
        return false;
    if (preset == VG_MATCH_PAPER)
        normalise_pixels(roi, inputs);
    else
        vg_code_pool(&features->code, (vg_code_pose){0}, inputs);
    return true;
}

void vg_features_project(const vg_projection *projection, float *inputs, vg_features *features) {
    float coordinates[VG_VECTOR_BYTES];
    vg_project(projection, inputs, 1, coordinates);
    vg_features_set_vector(features, coordinates);
}

vg_advice vg_extract(const vg_extractor *extractor, const vg_roi *roi, GBytes **template_bytes) {
    vg_features features;
    g_autofree float *inputs = g_new(float, vg_projection_inputs(extractor->projection.preset));
    *template_bytes = NULL;
    if (!vg_describe(extractor->projection.preset, roi, &features, inputs))
        return VG_ADVICE_NO_PATTERN;
    vg_features_project(&extractor->projection, inputs, &features);
    *template_bytes = vg_template_pack(&features, vg_model_hash(extractor->model));
    return VG_ADVICE_NONE;
}
