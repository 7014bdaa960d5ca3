#include "services/preprocess/service.h"

#include "common/image/codec.h"
#include "common/message/convert.h"
#include "services/preprocess/brightness.h"
#include "services/preprocess/crop.h"

enum {
    MOST_FRAMES = 16
};

typedef struct {
    vg_image decoded; /* empty for a raw frame, which is viewed where it lies */
    vg_view view;
    vg_palm palm;
} examined;

static void clear_examined(examined *frame) {
    vg_image_clear(&frame->decoded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(examined, clear_examined)

static vg_status view_frame(const PbFrame *frame, examined *result) {
    if (frame->image_case != PbFrame_case(IMAGE_FILE))
        return vg_raw_image_view(frame->raw, &result->view);
    VG_TRY(vg_image_decode(frame->file.data, frame->file.len, &result->decoded));
    result->view = vg_image_view(&result->decoded);
    return vg_ok();
}

/* A usable frame beats any other, and advice about a hand beats "no hand". */
static float merit(const vg_palm *palm) {
    return palm->advice == VG_ADVICE_NONE ? palm->quality : palm->advice == VG_ADVICE_NO_HAND ? -2 : -1;
}

static vg_status find_best(vg_call *call, const PbPresentation *presentation, examined *best) {
    for (size_t i = 0; i < presentation->n_frames; i++) {
        VG_TRY(vg_call_check(call));
        g_auto(examined) frame = {0};
        VG_TRY(view_frame(presentation->frames[i], &frame));
        vg_palm_find(frame.view, VG_ROI_DEFAULT, &frame.palm);
        if (i == 0 || merit(&frame.palm) > merit(&best->palm)) {
            clear_examined(best);
            *best = frame;
            frame.decoded = (vg_image){0};
        }
    }
    return vg_ok();
}

static PbTexture *texture_message(vg_arena *arena, vg_image texture, vg_view frame) {
    PbTexture *message = vg_new(arena, PbTexture);
    message->image = vg_raw_image_new(arena, texture);
    message->frame_width = (uint32_t)frame.width;
    message->frame_height = (uint32_t)frame.height;
    return message;
}

static vg_status measure_challenge(vg_arena *arena, const PbChallengeFrames *challenge, const examined *best,
                                   PbPreprocessResponse *out) {
    if (challenge->n_frames > MOST_FRAMES)
        return vg_fail(VG_INVALID_ARGUMENT, "a challenge has at most %d frames", MOST_FRAMES);
    int factor = (int)CLAMP(challenge->shrink, 1, VG_IMAGE_MAX_SIDE);
    for (size_t i = 0; i < challenge->n_frames; i++) {
        vg_view frame;
        VG_TRY(vg_raw_image_view(challenge->frames[i], &frame));
        if (frame.width != best->view.width / factor || frame.height != best->view.height / factor)
            return vg_fail(VG_INVALID_ARGUMENT, "the challenge's frames are not of the presentation's size");
        vg_append(arena, out, brightness, vg_palm_brightness(&best->palm, frame, factor));
    }
    return vg_ok();
}

static vg_status preprocess(vg_call *call, const void *request, void *response) {
    const PbPreprocessRequest *in = request;
    PbPreprocessResponse *out = response;
    vg_arena *arena = vg_call_arena(call);
    size_t frames = in->presentation ? in->presentation->n_frames : 0;
    if (frames < 1 || frames > MOST_FRAMES)
        return vg_fail(VG_INVALID_ARGUMENT, "a presentation has from 1 to %d frames, not %zu", MOST_FRAMES,
                       frames);
    g_auto(examined) best = {0};
    if (in->fingerprint) {
        VG_TRY(view_frame(in->presentation->frames[0], &best));
        out->texture = texture_message(arena, vg_image_copy(best.view), best.view);
        return vg_ok();
    }
    VG_TRY(find_best(call, in->presentation, &best));
    if ((out->advice = (PbAdvice)best.palm.advice))
        return vg_ok();
    out->hand = (PbHand)best.palm.side;
    out->quality = best.palm.quality;
    out->roi = (ProtobufCBinaryData){sizeof(vg_roi), vg_arena_copy(arena, &best.palm.roi, sizeof(vg_roi))};
    if (in->want_texture)
        out->texture = texture_message(arena, vg_palm_texture(best.view, &best.palm), best.view);
    if (in->want_crop)
        out->crop = vg_field_of_bytes(arena, vg_crop_pack(best.view, &best.palm));
    return in->challenge ? measure_challenge(arena, in->challenge, &best, out) : vg_ok();
}

static vg_status recut(vg_call *call, const void *request, void *response) {
    const PbRecutRequest *in = request;
    PbRecutResponse *out = response;
    vg_arena *arena = vg_call_arena(call);
    for (size_t i = 0; i < in->n_crops; i++) {
        vg_roi *roi = vg_arena_array(arena, vg_roi, 1);
        VG_TRY(vg_crop_to_roi(in->crops[i].data, in->crops[i].len, roi));
        vg_append(arena, out, rois, vg_field_of_span(vg_span_of(*roi)));
    }
    return vg_ok();
}

static const vg_route ROUTES[] = {
    {&PbPreprocessService_type, "Preprocess", VG_COORDINATORS, preprocess},
    {&PbPreprocessService_type, "Recut", VG_COORDINATORS, recut},
    {0},
};

const vg_service vg_preprocess_service = {ROUTES};
