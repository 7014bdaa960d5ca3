#include "services/feature/service.h"

#include "common/message/convert.h"
#include "common/message/pinned.h"
#include "common/template/projection.h"
#include "services/feature/extractor.h"
#include "services/feature/training.h"

static vg_status extract(vg_call *call, const void *request, void *response) {
    const PbExtractRequest *in = request;
    PbExtractResponse *out = response;
    vg_arena *arena = vg_call_arena(call);
    const void *extractor;
    VG_TRY(vg_pinned_model(vg_call_state(call), arena, in->model, &extractor));
    for (size_t i = 0; i < in->n_rois; i++) {
        const vg_roi *roi;
        VG_TRY(vg_call_check(call));
        VG_TRY(vg_roi_of_field(in->rois[i], &roi));
        GBytes *made = NULL;
        vg_advice advice = vg_extract(extractor, roi, &made);
        vg_append(arena, out, templates, advice ? (ProtobufCBinaryData){0} : vg_field_of_bytes(arena, made));
        if (advice && !out->retry)
            out->retry = vg_retry_new(arena, advice, i);
    }
    return vg_ok();
}

static vg_status train(vg_call *call, const void *request, void *response) {
    const PbTrainRequest *in = request;
    if (in->n_palms != in->n_rois)
        return vg_fail(VG_INVALID_ARGUMENT, "there are %zu ROIs and %zu labels", in->n_rois, in->n_palms);
    vg_roi *rois = vg_arena_array(vg_call_arena(call), vg_roi, in->n_rois);
    for (size_t i = 0; i < in->n_rois; i++) {
        const vg_roi *roi;
        VG_TRY(vg_roi_of_field(in->rois[i], &roi));
        rois[i] = *roi;
    }
    vg_training_options options = vg_training_defaults();
    GBytes *model = NULL;
    VG_TRY(vg_projection_train(rois, in->palms, in->n_rois, &options, NULL, &model));
    ((PbTrainResponse *)response)->model_file = vg_field_of_bytes(vg_call_arena(call), model);
    return vg_ok();
}

static vg_status prepare(vg_model *model, void **prepared) {
    vg_projection projection;
    VG_TRY(vg_projection_of(model, &projection));
    if (projection.preset == VG_MATCH_PAPER)
        return vg_fail(
            VG_INVALID_ARGUMENT,
            "a model of the paper preset is for evaluation, and too weak for a door: train without --preset");
    return vg_extractor_new(model, (vg_extractor **)prepared);
}

static vg_status open_models(G_GNUC_UNUSED const vg_config *config, void **state) {
    *state = vg_pinned_models_new(VG_PROJECTION_MODEL, prepare, (GDestroyNotify)vg_extractor_free);
    return vg_ok();
}

static const vg_route ROUTES[] = {
    {&PbFeatureService_type, "Extract", VG_COORDINATORS, extract},
    {&PbFeatureService_type, "Train", VG_COORDINATORS, train},
    {0},
};

const vg_service vg_feature_service = {ROUTES, open_models, (GDestroyNotify)vg_pinned_models_free};
