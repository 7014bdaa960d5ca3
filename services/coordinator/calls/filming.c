#include "services/coordinator/calls/filming.h"

#include "common/challenge/challenge.h"
#include "common/message/convert.h"
#include "services/coordinator/state/audit.h"

enum {
    GUIDED_WAIT_MS =
        1000,         /* a guided capture answers this often, so that revocation and changes are noticed */
    CAMERA_MS = 8000, /* for a camera to start, and for the slowest burst */
    PAUSE_MS = 100,   /* after a frame that was not good enough */
};

typedef struct {
    vg_sighting *sighting;
    const char *holder;
    size_t sample;
    bool was_framed; /* the device's last answer was a frame */
} filming;

static vg_status record_device_fault(vg_request *request, const vg_sighting *sighting, vg_status fault) {
    VG_TRY(vg_call_check(request->call));
    if (fault.code == VG_RESOURCE_EXHAUSTED || fault.code == VG_ABORTED)
        return vg_within(sighting->device->name, fault);
    vg_guide *guide = sighting->guide;
    if (!guide || !guide->device_failing) {
        VG_TRY(vg_work_begin(&request->work, VG_WRITE));
        VG_TRY(vg_audit_note(&request->work, PB_EVENT_KIND_DEVICE_FAULT, 0, vg_sighting_door(sighting),
                             "%s: %s", sighting->device->name, fault.message));
        VG_TRY(vg_work_commit(&request->work));
    }
    if (guide)
        guide->device_failing = true;
    return vg_fail(VG_UNAVAILABLE, "the device %s failed: %s", sighting->device->name, fault.message);
}

static vg_status ask_device(vg_request *request, filming *job, PbCaptureRequest *ask,
                            PbCaptureResponse **answer) {
    const vg_sighting *sighting = job->sighting;
    vg_guide *guide = sighting->guide;
    ask->device = (char *)sighting->device->name;
    ask->holder = (char *)job->holder;
    ask->turn = guide ? guide->turn : 0;
    ask->keep = job->sample + 1 < sighting->count || (guide && guide->keep);
    ask->guided = guide != NULL;
    ask->shown = guide ? guide->guidance->advice : PB_ADVICE_UNSPECIFIED;
    ask->wait_ms = guide ? GUIDED_WAIT_MS : (uint32_t)(1000 * sighting->device->wait_seconds);
    vg_errand errand = vg_errand_for(request, VG_CAPTURE, ask, NULL);
    errand.exchange.channel = g_hash_table_lookup(request->coordinator->cameras, ask->device);
    /* It may wait once for the device, and again for the hand. */
    errand.exchange.timeout_ms = CAMERA_MS + 2 * (int)ask->wait_ms;
    vg_status status = vg_run_errand(request, errand, answer);
    if (status.code != VG_OK)
        return record_device_fault(request, sighting, status);
    if (guide)
        guide->device_failing = false;
    job->was_framed = !(*answer)->advice;
    return vg_ok();
}

/* Only a device's plain word that it has no light excuses it. */
static vg_status check_challenged(vg_request *request, const vg_sighting *sighting,
                                  const PbCaptureResponse *taken) {
    if (taken->challenge || (taken->unlit && sighting->device->challenge != VG_CHALLENGE_REQUIRED))
        return vg_ok();
    return record_device_fault(
        request, sighting,
        vg_fail(VG_FAILED_PRECONDITION,
                "it did not run the lighting challenge: give it a light, or set challenge = off"));
}

/* One capture. A pattern is never used twice: each would be another try for a recording. */
static vg_status take_sample(vg_request *request, filming *job, PbAdvice *advice) {
    vg_sighting *sighting = job->sighting;
    bool fingerprint = sighting->sensor->modality == PB_MODALITY_FINGERPRINT;
    bool challenging = !fingerprint && sighting->device->challenge != VG_CHALLENGE_OFF;
    vg_challenge graded = vg_challenge_draw(VG_CHALLENGE_GRADED),
                 switched = vg_challenge_draw(VG_CHALLENGE_SWITCHED);
    PbCaptureRequest *ask = vg_new(request->arena, PbCaptureRequest);
    ask->want = fingerprint ? PB_WANT_ANY_FRAME : PB_WANT_UNSPECIFIED;
    ask->graded_levels = graded.levels;
    ask->n_graded_levels = challenging ? graded.count : 0;
    ask->switched_levels = switched.levels;
    ask->n_switched_levels = challenging ? switched.count : 0;
    PbCaptureResponse *taken = NULL;
    VG_TRY(ask_device(request, job, ask, &taken));
    if ((*advice = taken->advice))
        return vg_ok();
    if (challenging)
        VG_TRY(check_challenged(request, sighting, taken));

    PbPreprocessResponse *palm;
    VG_TRY(vg_run_errand(
        request, vg_preprocess_errand(request, sighting, taken->presentation, taken->challenge), &palm));
    if ((*advice = palm->advice))
        return vg_ok();
    sighting->palms[job->sample] = palm;
    if (challenging && taken->challenge && sighting->challenge != PB_CHALLENGE_FAILED)
        sighting->challenge =
            vg_challenge_met(taken->switched ? &switched : &graded, palm->brightness, palm->n_brightness)
                ? PB_CHALLENGE_PASSED
                : PB_CHALLENGE_FAILED;
    return vg_ok();
}

static vg_status tell(vg_request *request, const filming *job, PbAdvice advice) {
    vg_guide *guide = job->sighting->guide;
    PbGuidance *said = guide->guidance;
    if (guide->has_spoken && said->advice == advice && said->samples_taken == job->sample)
        return vg_ok();
    guide->has_spoken = true;
    *said = (PbGuidance){said->base,
                         advice,
                         (char *)vg_advice_text((vg_advice)advice),
                         (uint32_t)job->sample,
                         (uint32_t)job->sighting->count,
                         ""};
    return vg_call_send(request->call, guide->response);
}

static vg_status see_hand_leave(vg_request *request, filming *job, PbAdvice *advice) {
    VG_TRY(tell(request, job, PB_ADVICE_REMOVE_HAND));
    PbCaptureRequest *ask = vg_new(request->arena, PbCaptureRequest);
    ask->want = PB_WANT_REMOVAL;
    PbCaptureResponse *answer = NULL;
    VG_TRY(ask_device(request, job, ask, &answer));
    *advice = answer->advice == PB_ADVICE_NO_HAND ? PB_ADVICE_NO_HAND : PB_ADVICE_REMOVE_HAND;
    job->sighting->guide->hand_is_spent = *advice == PB_ADVICE_REMOVE_HAND;
    return vg_ok();
}

/* A look that fails takes its memory with it, so that waiting costs none. */
static vg_status look_once(vg_request *request, filming *job, PbAdvice *advice) {
    g_auto(vg_round) round = {0};
    VG_TRY(vg_round_begin(request, VG_READ, &round));
    vg_work_end(&round.work);
    VG_TRY(job->sighting->guide->hand_is_spent ? see_hand_leave(&round, job, advice)
                                               : take_sample(&round, job, advice));
    if (!*advice)
        vg_arena_keep(request->arena, g_steal_pointer(&round.arena), (GDestroyNotify)vg_arena_free);
    return vg_ok();
}

static vg_status guide_to_sample(vg_request *request, filming *job, PbAdvice *advice) {
    vg_guide *guide = job->sighting->guide;
    int64_t deadline = g_get_monotonic_time() + guide->patience_ms * G_TIME_SPAN_MILLISECOND;
    do {
        VG_TRY(look_once(request, job, advice));
        if (!*advice)
            return vg_ok();
        VG_TRY(tell(request, job, *advice));
        if (job->was_framed)
            g_usleep(PAUSE_MS * G_TIME_SPAN_MILLISECOND);
    } while (g_get_monotonic_time() < deadline);
    return vg_ok();
}

vg_status vg_sighting_film(vg_request *request, vg_sighting *sighting) {
    vg_guide *guide = sighting->guide;
    filming job = {sighting, guide ? guide->holder : vg_id_text(request->arena, vg_random_id())};
    while (job.sample < sighting->count) {
        PbAdvice advice;
        VG_TRY(guide ? guide_to_sample(request, &job, &advice) : take_sample(request, &job, &advice));
        if (advice) {
            sighting->retry = vg_retry_new(request->arena, (vg_advice)advice, job.sample);
            return vg_ok();
        }
        job.sample++;
        if (guide) {
            VG_TRY(tell(request, &job, PB_ADVICE_UNSPECIFIED));
            /* Samples from one holding of the hand are nearly one sample. */
            guide->hand_is_spent = job.sample < sighting->count;
        }
    }
    return vg_ok();
}
