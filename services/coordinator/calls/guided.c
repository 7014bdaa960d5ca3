/* GuideVerify, GuideIdentify and GuideEnrol: the unary calls, run within a stream that advises the person. */
#include "services/coordinator/calls/routes.h"

#include "services/coordinator/calls/filming.h"

enum {
    USUAL_WAIT_SECONDS = 20,
    LONGEST_WAIT_SECONDS = 300,
    LONGEST_SESSION = 64,
    FAULT_PAUSE_MS = 500,
};

/* Each response of a stream is a Guidance or the unary call's response. */
#define GUIDE_FOR(Type, request, in)                                                                         \
    __extension__({                                                                                          \
        Type *message = vg_new((request)->arena, Type);                                                      \
        message->update_case = Type##_case(UPDATE_GUIDANCE);                                                 \
        message->guidance = vg_new((request)->arena, PbGuidance);                                            \
        (vg_guide){.holder = vg_id_text((request)->arena, vg_random_id()),                                   \
                   .patience_ms = patience_ms((in)->wait_seconds),                                           \
                   .response = message,                                                                      \
                   .guidance = message->guidance};                                                           \
    })

static int patience_ms(uint32_t seconds) {
    return 1000 * (seconds ? (int)MIN(seconds, LONGEST_WAIT_SECONDS) : USUAL_WAIT_SECONDS);
}

static vg_status check_inner(const void *inner) {
    return inner ? vg_ok() : vg_fail(VG_INVALID_ARGUMENT, "`request` is missing");
}

/* The inner request is a call of its own, with its own request key, and is committed before its answer goes.
 */
#define RUN_ONCE(Rpc, handler, outer, in, out, with)                                                         \
    do {                                                                                                     \
        vg_work_end(&(outer)->work);                                                                         \
        (out)->update_case = PbGuide##Rpc##Response_case(UPDATE_RESULT);                                     \
        (out)->result = vg_new((outer)->arena, Pb##Rpc##Response);                                           \
        g_auto(vg_request) inner = {0};                                                                      \
        vg_status status = vg_request_start(&inner, (outer)->call, VG_READ, (in)->request, (out)->result);   \
        inner.guide = (with);                                                                                \
        VG_TRY(vg_request_finish(&inner,                                                                     \
                                 status.code ? status : handler(&inner, (in)->request, (out)->result)));     \
    } while (0)

vg_status vg_guide_verify(vg_request *request, const PbGuideVerifyRequest *in, PbGuideVerifyResponse *out) {
    VG_TRY(check_inner(in->request));
    vg_guide guide = GUIDE_FOR(PbGuideVerifyResponse, request, in);
    RUN_ONCE(Verify, vg_verify, request, in, out, &guide);
    return vg_call_send(request->call, out);
}

vg_status vg_guide_enrol(vg_request *request, const PbGuideEnrolRequest *in, PbGuideEnrolResponse *out) {
    VG_TRY(check_inner(in->request));
    vg_guide guide = GUIDE_FOR(PbGuideEnrolResponse, request, in);
    RUN_ONCE(Enrol, vg_enrol, request, in, out, &guide);
    return vg_call_send(request->call, out);
}

/* One look at the door, under the door's and the sensor's settings as they are now. */
static vg_status watch_door(vg_request *request, const PbIdentifyRequest *in, vg_guide *guide) {
    g_auto(vg_round) round = {0};
    VG_TRY(vg_round_begin(request, VG_READ, &round));
    round.guide = guide;
    PbGuideIdentifyResponse *out = vg_new(round.arena, PbGuideIdentifyResponse);
    out->update_case = PbGuideIdentifyResponse_case(UPDATE_RESULT);
    out->result = vg_new(round.arena, PbIdentifyResponse);
    VG_TRY(vg_request_finish(&round, vg_identify(&round, in, out->result)));
    if (out->result->answer_case != PbIdentifyResponse_case(ANSWER_DECISION))
        return vg_ok();
    guide->hand_is_spent = true;
    return vg_call_send(request->call, out);
}

static vg_status report_fault(vg_request *request, vg_guide *guide, vg_status *fault) {
    PbGuidance *said = guide->guidance;
    *said = (PbGuidance){said->base, .message = "", .fault = fault->message};
    guide->has_spoken = false;
    vg_status status = vg_call_send(request->call, guide->response);
    said->fault = "";
    return status;
}

/* A failing device does not end the stream: every new call would record the fault again. It does end
 * after an hour, since a client renews its certificate only between calls. */
static vg_status follow(vg_request *request, const PbGuideIdentifyRequest *in, vg_guide *guide) {
    if (*in->request->request_key)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "a call that follows a device takes no request_key: leave it out");
    if (strlen(in->session) > LONGEST_SESSION)
        return vg_fail(VG_INVALID_ARGUMENT, "session is longer than %d bytes: use a UUID", LONGEST_SESSION);
    if (*in->session)
        guide->holder = vg_arena_printf(request->arena, "%s %s", request->work.caller, in->session);
    guide->turn = in->attempt;
    guide->hand_is_spent = in->hand_is_decided;
    guide->keep = true;
    guide->patience_ms = 0;
    vg_work_end(&request->work);
    int64_t until = g_get_monotonic_time() + G_TIME_SPAN_HOUR;
    while (g_get_monotonic_time() < until) {
        bool was_failing = guide->device_failing;
        vg_status status = watch_door(request, in->request, guide);
        if (status.code == VG_OK)
            continue;
        if (status.code != VG_UNAVAILABLE || !guide->device_failing)
            return status;
        VG_TRY(was_failing ? vg_call_check(request->call) : report_fault(request, guide, &status));
        g_usleep(FAULT_PAUSE_MS * G_TIME_SPAN_MILLISECOND);
    }
    return vg_ok();
}

vg_status vg_guide_identify(vg_request *request, const PbGuideIdentifyRequest *in,
                            PbGuideIdentifyResponse *out) {
    VG_TRY(check_inner(in->request));
    vg_guide guide = GUIDE_FOR(PbGuideIdentifyResponse, request, in);
    if (in->follow)
        return follow(request, in, &guide);
    RUN_ONCE(Identify, vg_identify, request, in, out, &guide);
    return vg_call_send(request->call, out);
}
