/* Enrol: samples that are live, of one palm, and nobody else's. */
#include "services/coordinator/calls/routes.h"

#include "common/base/lock.h"
#include "common/template/threshold.h"
#include "services/coordinator/calls/sighting.h"
#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/palms.h"

enum {
    DEFAULT_DEVICE_SAMPLES = 3,
    MOST_ROUNDS = 50
};

/* Samples of one palm must be this unlikely to be of two. It guards against a slip at the desk, and is laxer
 * than a door, since varied samples are the useful ones. */
static const double SAME_PALM_RATE = 1e-3;

typedef struct {
    vg_request *request;
    const PbEnrolRequest *in;
    char *name;
    vg_sighting sighting;
    vg_subject *subject; /* NULL for a new one */
    const PbVetResponse *vetted;
    PbHand hand;
    bool overridden;
} enrolment;

static vg_status vet(enrolment *job) {
    vg_request *request = job->request;
    PbVetRequest *ask = vg_new(request->arena, PbVetRequest);
    *ask = (PbVetRequest){ask->base,
                          vg_pin_model(request->arena, job->sighting.evidence->model),
                          vg_revision_of(&request->work),
                          job->sighting.count,
                          job->sighting.templates,
                          job->subject ? job->subject->id : 0};
    vg_errand errand = vg_errand_for(request, VG_MATCHER, ask, ask->model);
    errand.exchange.timeout_ms += 100 * (int)ask->n_samples;
    return vg_run_errand(request, errand, &job->vetted);
}

static PbHand hand_in_view(const vg_sighting *sighting) {
    int left_lead = 0;
    for (size_t i = 0; i < sighting->count; i++)
        left_lead += (sighting->palms[i]->hand == PB_HAND_LEFT) - (sighting->palms[i]->hand == PB_HAND_RIGHT);
    return left_lead > 0 ? PB_HAND_LEFT : left_lead < 0 ? PB_HAND_RIGHT : PB_HAND_UNSPECIFIED;
}

/* Chooses the hand, and weighs the samples against those that the subject has. */
static vg_status judge_against_own(enrolment *job, PbReason *reason) {
    bool enrolled[PB_HAND_RIGHT + 1] = {0};
    PbHand same = PB_HAND_UNSPECIFIED;
    double best = vg_verify_threshold(SAME_PALM_RATE);
    for (size_t i = 0; i < job->vetted->n_own; i++) {
        vg_stored_palm palm;
        VG_TRY(vg_palm_by_id(&job->request->work, job->vetted->own[i]->palm, &palm));
        if (palm.hand != PB_HAND_LEFT && palm.hand != PB_HAND_RIGHT)
            continue;
        enrolled[palm.hand] = true;
        if (job->vetted->own[i]->score >= best) {
            best = job->vetted->own[i]->score;
            same = palm.hand;
        }
    }
    job->hand = job->in->hand ? job->in->hand : same ? same : hand_in_view(&job->sighting);
    if (!job->hand)
        return vg_fail(VG_INVALID_ARGUMENT, "the images do not show which hand this is: say left or right");
    if (same && same != job->hand)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the subject has this palm as its %s hand: delete that first, or do not name the hand",
                       vg_enum_name(job->request->arena, &PbHand_type, same));
    if (enrolled[job->hand] && !same && !job->in->replace)
        *reason = PB_REASON_MIXED_PALMS;
    return vg_ok();
}

static vg_status judge_against_others(enrolment *job, PbReason *reason) {
    vg_work *work = &job->request->work;
    const vg_config *config = work->site->config;
    const PbCandidate *other = job->vetted->other;
    PbEvidence *evidence = job->sighting.evidence;
    /* Each sample is a search. A false alarm stops an honest enrolment, so it is ten times rarer than at a
     * door. */
    double rate = config->false_positive_rate / 10 / (double)job->sighting.count;
    evidence->threshold = MAX(vg_identify_threshold(rate, MAX(job->vetted->palms_searched, 1)),
                              vg_verify_threshold(config->false_match_rate));
    evidence->score = other ? other->score : 0;
    evidence->palms_searched = job->vetted->palms_searched;
    evidence->duplicate_of = "";
    if (!other || other->score < evidence->threshold)
        return vg_ok();
    vg_stored_palm palm;
    VG_TRY(vg_palm_by_id(work, other->palm, &palm));
    if (!palm.id)
        return vg_fail(VG_ABORTED, "the gallery kept changing during the enrolment: try again");
    evidence->duplicate_of = vg_id_text(work->arena, other->subject);
    if (!(job->overridden = job->in->allow_duplicate))
        *reason = PB_REASON_DUPLICATE;
    return vg_ok();
}

static vg_status judge(enrolment *job, PbReason *reason) {
    *reason = PB_REASON_UNSPECIFIED;
    if (job->sighting.spoof)
        *reason = PB_REASON_SPOOF;
    else if (job->sighting.count > 1 && job->vetted->cohesion < vg_verify_threshold(SAME_PALM_RATE))
        *reason = PB_REASON_MIXED_PALMS;
    if (!*reason)
        VG_TRY(judge_against_others(job, reason));
    return *reason ? vg_ok() : judge_against_own(job, reason);
}

static vg_status store(enrolment *job, PbPalm **stored) {
    vg_work *work = &job->request->work;
    if (!job->subject) {
        PbSubject *record = vg_new(work->arena, PbSubject);
        record->name = job->name;
        VG_TRY(vg_subject_save(work, &job->subject, record));
    } else if (job->in->replace) {
        VG_TRY(vg_palm_delete(work, job->subject->id, job->hand));
    }
    const vg_sighting *sighting = &job->sighting;
    vg_new_sample *samples = vg_arena_array(work->arena, vg_new_sample, sighting->count);
    for (size_t i = 0; i < sighting->count; i++) {
        PbSample *about = vg_new(work->arena, PbSample);
        *about = (PbSample){about->base, sighting->sensor->name, sighting->palms[i]->quality,
                            vg_timestamp_new(work->arena, work->now)};
        samples[i] =
            (vg_new_sample){about, vg_span_of_field(sighting->palms[i]->crop), sighting->templates[i]};
    }
    VG_TRY(vg_palm_add(work, job->subject, job->hand, samples, sighting->count));
    PbSubject *full;
    VG_TRY(vg_subject_with_palms(work, job->subject, &full));
    for (size_t i = 0; i < full->n_palms; i++)
        if (full->palms[i]->hand == job->hand)
            *stored = full->palms[i];
    return vg_ok();
}

static vg_status conclude(enrolment *job, PbEnrolResponse *out) {
    vg_request *request = job->request;
    PbReason reason;
    VG_TRY(judge(job, &reason));
    job->sighting.evidence->hand = job->hand;
    PbEvent *event = vg_sighting_event(request, &job->sighting, PB_EVENT_KIND_ENROLMENT, reason);
    if (event->accepted) {
        VG_TRY(store(job, &out->palm));
        event->detail = vg_arena_printf(request->arena, "%s %zu samples%s%s%s",
                                        job->in->replace ? "replaced with" : "added", job->sighting.count,
                                        *event->detail ? " " : "", event->detail,
                                        job->overridden ? "; the duplicate check was overridden" : "");
    }
    request->subject = job->subject ? job->subject->id : 0;
    VG_TRY(vg_audit(&request->work, event, request->subject));
    out->decision = vg_decision_of(request, event, job->subject ? job->subject->record : NULL);
    VG_SET_ANSWER(PbEnrolResponse, out, job->sighting.retry, DECISION);
    return vg_request_commit(request);
}

/* The duplicate check holds only if no palm was enrolled between it and the commit. Within a coordinator the
 * lock sees to that; another coordinator's enrolment shows in the count, and the check is made again. */
static vg_status check_and_store(enrolment *job, PbEnrolResponse *out) {
    vg_request *request = job->request;
    vg_work *work = &request->work;
    VG_HOLD(&request->coordinator->enrolling);
    VG_TRY(vg_work_begin(work, VG_READ));
    VG_TRY(vg_subject_by_name(work, job->name, &job->subject));
    int64_t enrolments = work->row.enrolments, epoch = work->row.epoch,
            vetted_subject = job->subject ? job->subject->id : 0;
    VG_TRY(vg_sighting_refresh(request, &job->sighting));
    if (job->sighting.retry)
        return vg_ok();
    if (!job->sighting.spoof)
        VG_TRY(vet(job));

    VG_TRY(vg_request_write(request));
    VG_TRY(vg_subject_by_name(work, job->name, &job->subject));
    if (work->row.enrolments != enrolments || work->row.epoch != epoch ||
        (job->subject ? job->subject->id : 0) != vetted_subject ||
        strcmp(work->row.model, job->sighting.evidence->model) != 0)
        return vg_fail(VG_ABORTED, "other enrolments kept getting in first: try again");
    return conclude(job, out);
}

vg_status vg_enrol(vg_request *request, const PbEnrolRequest *in, PbEnrolResponse *out) {
    enrolment job = {request, in, in->subject};
    if (in->allow_duplicate && !vg_request_is_from(request, VG_ROLE_ADMINISTRATOR))
        return vg_fail(VG_PERMISSION_DENIED, "only an administrator may allow a duplicate: ask one");
    VG_TRY(vg_name_check(request->arena, "the subject's name", &job.name));
    size_t count = in->n_presentations ? in->n_presentations
                   : in->sample_count  ? in->sample_count
                                       : DEFAULT_DEVICE_SAMPLES;
    VG_TRY(vg_sighting_plan(
        request,
        (vg_source){in->n_presentations ? in->presentations : NULL, count, in->device, "", in->sensor},
        VG_FOR_ENROLMENT, &job.sighting));
    VG_TRY(vg_sighting_take(request, &job.sighting));
    for (int round = 1; !job.sighting.retry; round++) {
        vg_status status = check_and_store(&job, out);
        vg_work_end(&request->work);
        if (!job.sighting.retry && (status.code != VG_ABORTED || round == MOST_ROUNDS))
            return status;
        g_usleep((gulong)(vg_random_id() % (round * 2000)));
    }
    VG_SET_ANSWER(PbEnrolResponse, out, job.sighting.retry, DECISION);
    return vg_ok();
}
