#include "services/liveness/service.h"

#include "common/message/convert.h"
#include "common/message/pinned.h"
#include "services/liveness/detector.h"

static vg_status detect(vg_call *call, const void *request, void *response) {
    const PbDetectRequest *in = request;
    PbDetectResponse *out = response;
    vg_arena *arena = vg_call_arena(call);
    const void *detector;
    VG_TRY(vg_pinned_model(vg_call_state(call), arena, in->model, &detector));
    PbLivenessVerdict *worst = NULL;
    for (size_t i = 0; i < in->n_textures; i++) {
        const PbTexture *texture = in->textures[i];
        VG_TRY(vg_call_check(call));
        VG_TRY(vg_image_check_size(texture->frame_width, texture->frame_height));
        vg_view image;
        VG_TRY(vg_raw_image_view(texture->image, &image));
        vg_liveness result;
        VG_TRY(vg_detect(detector, image, (int)texture->frame_width, (int)texture->frame_height, &result));
        if (result.advice) {
            out->retry = vg_retry_new(arena, result.advice, i);
            return vg_ok();
        }
        if (worst && result.score >= worst->score)
            continue;
        worst = vg_new(arena, PbLivenessVerdict);
        *worst = (PbLivenessVerdict){worst->base, result.live, result.score, result.threshold, in->model->id};
    }
    out->verdict = worst;
    return vg_ok();
}

static vg_status prepare(vg_model *model, void **prepared) {
    return vg_detector_new(model, (vg_detector **)prepared);
}

static vg_status open_models(G_GNUC_UNUSED const vg_config *config, void **state) {
    *state = vg_pinned_models_new(VG_LIVENESS_MODEL, prepare, (GDestroyNotify)vg_detector_free);
    return vg_ok();
}

static const vg_route ROUTES[] = {
    {&PbLivenessService_type, "Detect", VG_COORDINATORS, detect},
    {0},
};

const vg_service vg_liveness_service = {ROUTES, open_models, (GDestroyNotify)vg_pinned_models_free};
