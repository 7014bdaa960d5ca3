#include "common/template/projection.h"

#include "common/image/roi.h"
#include "common/template/vein_code.h"

#include <cblas.h>
#include <math.h>

/* Changes whenever the vein code or its comparison does, since the weights and the calibration rest on both.
 */
enum {
    VERSION = 1
};

const char *vg_match_preset_name(vg_match_preset preset) {
    return preset == VG_MATCH_PAPER ? "paper" : "default";
}

vg_status vg_match_preset_parse(const char *name, vg_match_preset *preset) {
    *preset = g_strcmp0(name, "paper") ? VG_MATCH_DEFAULT : VG_MATCH_PAPER;
    if (g_strcmp0(name, vg_match_preset_name(*preset)))
        return vg_fail(VG_INVALID_ARGUMENT, "there is no preset \"%s\": use default or paper",
                       name ? name : "");
    return vg_ok();
}

size_t vg_projection_inputs(vg_match_preset preset) {
    return preset == VG_MATCH_PAPER ? VG_ROI_SIDE * VG_ROI_SIDE : VG_POOLED_VALUES;
}

/* The bound keeps every later sum finite. */
static vg_status get_numbers(const vg_model *model, const char *name, size_t count, const float **numbers) {
    const void *data;
    VG_TRY(vg_model_get(model, name, count * sizeof(float), &data));
    *numbers = data;
    for (size_t i = 0; i < count; i++)
        if (!(fabsf((*numbers)[i]) < 1e6f))
            return vg_fail(VG_INVALID_ARGUMENT,
                           "the model is damaged: \"%s\" holds a number out of range; train it again", name);
    return vg_ok();
}

vg_status vg_projection_of(const vg_model *model, vg_projection *projection) {
    if (vg_model_version(model) != VERSION)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the projection has version %d and this Veingate reads %d: train it again",
                       vg_model_version(model), VERSION);
    const char *preset = json_string_value(json_object_get(vg_model_about(model), "preset"));
    VG_TRY(vg_within("the model is damaged", vg_match_preset_parse(preset, &projection->preset)));
    size_t inputs = vg_projection_inputs(projection->preset);
    const float *tail;
    VG_TRY(get_numbers(model, "mean", inputs, &projection->mean));
    VG_TRY(get_numbers(model, "weights", inputs * VG_VECTOR_BYTES, &projection->weights));
    VG_TRY(get_numbers(model, "calibration", 2, &tail));
    projection->calibration = (vg_calibration){.location = tail[0], .scale = tail[1]};
    if (projection->calibration.scale <= 0)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the model is damaged: its calibration is unusable; train it again");
    return vg_ok();
}

GBytes *vg_projection_pack(const vg_projection *projection, json_t *about) {
    size_t size = vg_projection_inputs(projection->preset) * sizeof(float);
    float tail[] = {projection->calibration.location, projection->calibration.scale};
    vg_model_array arrays[] = {{"mean", projection->mean, size},
                               {"weights", projection->weights, size * VG_VECTOR_BYTES},
                               {"calibration", tail, sizeof tail}};
    json_object_set_new(about, "preset", json_string(vg_match_preset_name(projection->preset)));
    return vg_model_pack(VG_PROJECTION_MODEL, VERSION, about, arrays, G_N_ELEMENTS(arrays));
}

void vg_project(const vg_projection *projection, float *inputs, size_t count, float *coordinates) {
    size_t width = vg_projection_inputs(projection->preset);
    for (size_t row = 0; row < count; row++)
        cblas_saxpy(width, -1, projection->mean, 1, inputs + row * width, 1);
    /* sgemm would first copy all the weights, which for one row takes longer than the product. */
    if (count == 1)
        cblas_sgemv(CblasRowMajor, CblasTrans, width, VG_VECTOR_BYTES, 1, projection->weights,
                    VG_VECTOR_BYTES, inputs, 1, 0, coordinates, 1);
    else
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, VG_VECTOR_BYTES, width, 1, inputs,
                    width, projection->weights, VG_VECTOR_BYTES, 0, coordinates, VG_VECTOR_BYTES);
}
