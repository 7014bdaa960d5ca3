/* Verify, Identify and CheckLiveness: steps 4 and 5 of a decision. */
#include "services/coordinator/calls/routes.h"

#include "common/template/threshold.h"
#include "services/coordinator/calls/sighting.h"
#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/doors.h"
#include "services/coordinator/state/lockouts.h"
#include "services/coordinator/state/palms.h"

#include <math.h>

enum {
    MOST_ROUNDS = 4
};

#define SOURCE_OF(in)                                                                                        \
    ((vg_source){(in)->presentation ? &(in)->presentation : NULL, 1, (in)->device, (in)->door, (in)->sensor})

/* One person at a door, from the claim to the decision. */
typedef struct {
    vg_request *request;
    vg_sighting sighting;
    const char *name;         /* the claim of a verification: this or */
    const PbBadge *badge;     /* this; neither for an identification */
    int64_t compared;         /* the subject that the claim stood for at the comparison, or 0 */
    const PbCandidate *match; /* the palm that reached the threshold, or NULL */
    PbReason mismatch;        /* why none did */
} attempt;

static bool is_verification(const attempt *at) {
    return at->name || at->badge;
}

static vg_status find_claimed(attempt *at, vg_subject **subject) {
    vg_work *work = &at->request->work;
    return at->name ? vg_subject_by_name(work, at->name, subject)
                    : vg_subject_by_badge(work, at->badge, subject);
}

/* The matcher is asked even about nobody, so that neither timing nor a fault shows whether a subject exists.
 */
static vg_status compare(attempt *at) {
    vg_request *request = at->request;
    PbEvidence *evidence = at->sighting.evidence;
    PbCompareRequest *ask = vg_new(request->arena, PbCompareRequest);
    *ask = (PbCompareRequest){ask->base, vg_pin_model(request->arena, evidence->model),
                              vg_revision_of(&request->work), at->sighting.templates[0], at->compared};
    PbCompareResponse *answer;
    VG_TRY(vg_run_errand(request, vg_errand_for(request, VG_MATCHER, ask, ask->model), &answer));
    const PbCandidate *best = NULL;
    for (size_t i = 0; i < answer->n_palms; i++)
        best = !best || answer->palms[i]->score > best->score ? answer->palms[i] : best;
    /* Two enrolled hands are two chances of a false match, and share the rate. */
    evidence->threshold =
        vg_verify_threshold(request->work.site->config->false_match_rate / (double)MAX(answer->n_palms, 1));
    evidence->score = best ? best->score : 0;
    evidence->palms_searched = answer->n_palms;
    at->match = best && best->score >= evidence->threshold ? best : NULL;
    at->mismatch = best           ? PB_REASON_NO_MATCH
                   : at->compared ? PB_REASON_NOT_ENROLLED
                                  : PB_REASON_UNKNOWN_SUBJECT;
    return vg_ok();
}

static vg_status search(attempt *at) {
    vg_request *request = at->request;
    const vg_config *config = request->work.site->config;
    PbEvidence *evidence = at->sighting.evidence;
    const PbDoor *door = at->sighting.door;
    PbSearchRequest *ask = vg_new(request->arena, PbSearchRequest);
    *ask = (PbSearchRequest){ask->base,
                             vg_pin_model(request->arena, evidence->model),
                             vg_revision_of(&request->work),
                             at->sighting.templates[0],
                             door ? door->n_groups : 0,
                             door ? door->groups : NULL};
    PbSearchResponse *answer;
    VG_TRY(vg_run_errand(request, vg_errand_for(request, VG_MATCHER, ask, ask->model), &answer));
    /* In a small gallery the rate for the whole search alone would let in more easily than a verification. */
    evidence->threshold =
        MAX(vg_identify_threshold(config->false_positive_rate, MAX(answer->palms_searched, 1)),
            vg_verify_threshold(config->false_match_rate));
    evidence->score = answer->best ? answer->best->score : 0;
    evidence->palms_searched = answer->palms_searched;
    vg_search_verdict verdict = vg_judge_search(
        evidence->score, answer->rival ? answer->rival->score : -INFINITY, evidence->threshold);
    at->match = verdict == VG_SEARCH_MATCH ? answer->best : NULL;
    at->mismatch = verdict == VG_SEARCH_AMBIGUOUS ? PB_REASON_AMBIGUOUS : PB_REASON_NO_MATCH;
    return vg_ok();
}

/* The subject as it stands in the deciding transaction. VG_ABORTED if the comparison no longer describes it.
 */
static vg_status confirm(attempt *at, vg_subject **subject) {
    vg_work *work = &at->request->work;
    vg_stored_palm palm = {0};
    if (at->match)
        VG_TRY(vg_palm_by_id(work, at->match->palm, &palm));
    VG_TRY(is_verification(at) ? find_claimed(at, subject) : vg_subject_by_id(work, palm.subject, subject));
    int64_t id = *subject ? (*subject)->id : 0;
    bool same_claim = !is_verification(at) || id == at->compared;
    bool same_palm = !at->match || (id && palm.subject == id && at->match->subject == id);
    at->compared = id;
    at->sighting.evidence->hand = palm.hand;
    if (!same_claim || !same_palm || strcmp(at->sighting.evidence->model, work->row.model) != 0)
        return vg_fail(VG_ABORTED, "the subject kept changing during the decision: try again");
    return vg_ok();
}

/* What policy says is told only to the owner of the palm. */
static vg_status judge(const attempt *at, const vg_subject *subject, PbReason *reason) {
    const PbDoor *door = at->sighting.door;
    if (door && door->mode == PB_DOOR_MODE_BADGE_AND_PALM && !at->badge)
        *reason = PB_REASON_BADGE_REQUIRED;
    else if (at->sighting.spoof)
        *reason = PB_REASON_SPOOF;
    else if (!at->match || !subject)
        *reason = at->mismatch;
    else
        return vg_policy_reason(subject->record, door, at->request->work.now, reason);
    return vg_ok();
}

typedef struct {
    int64_t locked_until;
    bool lockout_began, slowing_began;
} consequences;

static vg_status count_attempt(attempt *at, const vg_subject *subject, const char *door, PbReason reason,
                               consequences *result) {
    vg_work *work = &at->request->work;
    if (!is_verification(at)) {
        /* A fake shown to a search must not lock out the person it was copied from. */
        bool identified = subject && reason != PB_REASON_SPOOF && reason != PB_REASON_BADGE_REQUIRED;
        VG_TRY(vg_door_count(work, door, identified, &result->slowing_began));
        if (!identified)
            return vg_ok();
    }
    vg_claim claim =
        subject ? vg_claim_of_subject(work, subject->id, door)
                : (vg_claim){at->name ? vg_name_tag(work, at->name) : vg_badge_tag(work, at->badge), 0, door};
    return vg_lockout_count(work, claim, reason == PB_REASON_UNSPECIFIED, &result->locked_until,
                            &result->lockout_began);
}

/* Step 5: policy, the lockout count and the event, in the one transaction that the caller's answer waits for.
 */
static vg_status decide(attempt *at, PbDecision **decision) {
    vg_request *request = at->request;
    vg_work *work = &request->work;
    VG_TRY(vg_request_write(request));
    if (at->sighting.door)
        VG_TRY(vg_door_require(work, at->sighting.door->name, &at->sighting.door));
    vg_subject *subject;
    VG_TRY(confirm(at, &subject));
    const char *door = vg_sighting_door(&at->sighting);
    PbReason reason;
    consequences result = {0};
    VG_TRY(judge(at, subject, &reason));
    VG_TRY(count_attempt(at, subject, door, reason, &result));

    PbEventKind kind = is_verification(at) ? PB_EVENT_KIND_VERIFICATION : PB_EVENT_KIND_IDENTIFICATION;
    PbEvent *event =
        vg_sighting_event(request, &at->sighting, kind, result.locked_until ? PB_REASON_LOCKED_OUT : reason);
    request->subject = subject ? subject->id : 0;
    request->only_once = event->accepted;
    VG_TRY(vg_audit(work, event, request->subject));
    if (result.lockout_began)
        VG_TRY(vg_audit_note(work, PB_EVENT_KIND_LOCKOUT, request->subject, door, "after %d rejects in a row",
                             work->site->config->lockout_attempts));
    if (result.slowing_began)
        VG_TRY(vg_audit_note(work, PB_EVENT_KIND_DOOR_SLOWED, 0, door,
                             "after %d failed identifications in a row",
                             work->site->config->lockout_attempts));

    /* A search names nobody unless it accepts, so that a careless client cannot take a name for a yes. */
    bool named = subject && (event->accepted || is_verification(at));
    *decision = vg_decision_of(request, event, named ? subject->record : NULL);
    if (result.locked_until)
        (*decision)->locked_until = vg_timestamp_new(request->arena, result.locked_until);
    if (event->accepted && subject)
        (*decision)->badge =
            at->badge ? (PbBadge *)at->badge : vg_badge_for_door(subject->record, at->sighting.door);
    return vg_ok();
}

/* A comparison is made outside any transaction, so an enrolment or erasure can overtake it. It is then made
 * again. */
static vg_status match_and_decide(attempt *at, PbDecision **decision) {
    vg_request *request = at->request;
    VG_TRY(vg_sighting_take(request, &at->sighting));
    for (int round = 1; !at->sighting.retry; round++) {
        bool comparable = !at->sighting.spoof || at->sighting.templates[0].len;
        vg_status status = !comparable ? vg_ok() : is_verification(at) ? compare(at) : search(at);
        if (status.code == VG_OK)
            status = decide(at, decision);
        if (status.code != VG_ABORTED || round == MOST_ROUNDS)
            return status;
        VG_TRY(vg_work_begin(&request->work, VG_READ));
        VG_TRY(vg_sighting_refresh(request, &at->sighting));
    }
    return vg_ok();
}

vg_status vg_verify(vg_request *request, const PbVerifyRequest *in, PbVerifyResponse *out) {
    attempt at = {request};
    VG_TRY(vg_sighting_plan(request, SOURCE_OF(in), VG_FOR_MATCHING, &at.sighting));
    if (in->claim_case == PbVerifyRequest_case(CLAIM_BADGE)) {
        at.badge = in->badge;
    } else {
        char *name = in->claim_case ? in->subject : "";
        VG_TRY(vg_name_check(request->arena, "the subject's name or badge", &name));
        at.name = name;
    }
    vg_subject *claimed;
    VG_TRY(find_claimed(&at, &claimed));
    at.compared = claimed ? claimed->id : 0;
    VG_TRY(match_and_decide(&at, &out->decision));
    VG_SET_ANSWER(PbVerifyResponse, out, at.sighting.retry, DECISION);
    return vg_ok();
}

static vg_status wait_if_slowed(vg_request *request, const PbDoor *door) {
    const char *name = door ? door->name : "";
    bool slowed;
    VG_TRY(vg_door_is_slowed(&request->work, name, &slowed));
    if (!slowed)
        return vg_ok();
    int64_t wait_us;
    VG_TRY(vg_work_begin(&request->work, VG_WRITE));
    VG_TRY(vg_door_take_turn(&request->work, name, &wait_us));
    VG_TRY(vg_work_commit(&request->work));
    g_usleep((gulong)wait_us);
    return vg_ok();
}

vg_status vg_identify(vg_request *request, const PbIdentifyRequest *in, PbIdentifyResponse *out) {
    attempt at = {request};
    VG_TRY(vg_sighting_plan(request, SOURCE_OF(in), VG_FOR_MATCHING, &at.sighting));
    VG_TRY(wait_if_slowed(request, at.sighting.door));
    VG_TRY(match_and_decide(&at, &out->decision));
    VG_SET_ANSWER(PbIdentifyResponse, out, at.sighting.retry, DECISION);
    return vg_ok();
}

vg_status vg_check_liveness(vg_request *request, const PbCheckLivenessRequest *in,
                            PbCheckLivenessResponse *out) {
    vg_sighting sighting;
    VG_TRY(vg_sighting_plan(request, SOURCE_OF(in), VG_FOR_LIVENESS, &sighting));
    VG_TRY(vg_sighting_take(request, &sighting));
    VG_SET_ANSWER(PbCheckLivenessResponse, out, sighting.retry, CHECK);
    if (sighting.retry)
        return vg_ok();
    bool live = sighting.evidence->liveness->live && sighting.challenge != PB_CHALLENGE_FAILED;
    PbEvent *event = vg_sighting_event(request, &sighting, PB_EVENT_KIND_LIVENESS_CHECK,
                                       live ? PB_REASON_UNSPECIFIED : PB_REASON_SPOOF);
    VG_TRY(vg_request_write(request));
    VG_TRY(vg_audit(&request->work, event, 0));
    out->check = vg_new(request->arena, PbLivenessCheck);
    *out->check = (PbLivenessCheck){out->check->base, event->id, live, sighting.checks,
                                    vg_request_is_from(request, VG_ROLE_DOOR) ? NULL : sighting.evidence};
    return vg_ok();
}
