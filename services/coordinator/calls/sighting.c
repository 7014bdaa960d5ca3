#include "services/coordinator/calls/sighting.h"

#include "common/message/convert.h"
#include "services/coordinator/calls/filming.h"
#include "services/coordinator/state/sensors.h"

enum {
    DECODING_MS_A_FRAME = 250
};

static vg_status plan_own_frames(vg_request *request, vg_source source, const PbDoor *door,
                                 const char **sensor) {
    if (request->guide)
        return vg_fail(VG_INVALID_ARGUMENT, "a guided call captures from a device, and takes no frames");
    if (*source.device)
        return vg_fail(VG_INVALID_ARGUMENT, "give frames or a device, not both");
    if (vg_request_is_from(request, VG_ROLE_DOOR) && !(door && door->allow_images))
        return vg_fail(VG_PERMISSION_DENIED, "this door may not submit its own images: an administrator can "
                                             "allow it, with `veingate door set NAME --allow-images yes`");
    *sensor = *source.sensor ? source.sensor : door ? door->sensor : "";
    return vg_ok();
}

static vg_status plan_device(vg_request *request, vg_source source, vg_sighting *sighting,
                             const char **sensor) {
    const char *own = sighting->door ? sighting->door->device : "",
               *name = *source.device ? source.device : own;
    if (!*name)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "there is no image: give a file or frames, a device, or a door that has a device");
    if (vg_request_is_from(request, VG_ROLE_DOOR) && strcmp(name, own) != 0)
        return vg_fail(VG_PERMISSION_DENIED, "a door may use only its own device: leave it out, or change it "
                                             "with `veingate door set --device`");
    if (*source.sensor)
        return vg_fail(
            VG_INVALID_ARGUMENT,
            "a device's sensor profile is in the configuration, and cannot be given: leave it out");
    if (!(sighting->device = g_hash_table_lookup(request->work.site->config->devices, name)))
        return vg_fail(VG_NOT_FOUND,
                       "the configuration has no [device %s]: check the name, or add the section and restart",
                       name);
    *sensor = sighting->device->sensor;
    return vg_ok();
}

static vg_status check_profile(const PbSensor *sensor, vg_sighting_purpose purpose) {
    bool checked = sensor->liveness != PB_LIVENESS_MODE_OFF;
    if (checked && !*sensor->model)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the sensor \"%.60s\" has no liveness model: make one with `veingate train liveness "
                       "DIR --out MODEL`,"
                       " then run `veingate --site SITE sensor set %.60s --liveness MODEL`",
                       sensor->name, sensor->name);
    if (!checked && purpose == VG_FOR_LIVENESS)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "liveness is off for the sensor \"%s\": turn it on with `veingate sensor set`",
                       sensor->name);
    if (sensor->modality == PB_MODALITY_FINGERPRINT && purpose != VG_FOR_LIVENESS)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the model of the sensor \"%s\" is for fingerprints, which have only a liveness "
                       "check: use `veingate check liveness`, or another sensor",
                       sensor->name);
    return vg_ok();
}

vg_status vg_sighting_plan(vg_request *request, vg_source source, vg_sighting_purpose purpose,
                           vg_sighting *sighting) {
    *sighting = (vg_sighting){purpose, .count = source.count, .presentations = source.presentations,
                              .guide = request->guide, .challenge = PB_CHALLENGE_NOT_RUN};
    VG_TRY(vg_request_door(request, source.door, &sighting->door));
    if (*source.sensor && !vg_request_is_from(request, VG_ROLE_ADMINISTRATOR))
        return vg_fail(VG_PERMISSION_DENIED,
                       "only an administrator may choose the sensor profile: leave it out");
    if (source.count > VG_MOST_PRESENTATIONS)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "there are %zu samples, and the limit is %d a call: send the rest in another",
                       source.count, VG_MOST_PRESENTATIONS);
    const char *sensor = "";
    VG_TRY(source.presentations ? plan_own_frames(request, source, sighting->door, &sensor)
                                : plan_device(request, source, sighting, &sensor));
    VG_TRY(vg_sensor_require(&request->work, sensor, &sighting->sensor));
    return check_profile(sighting->sensor, purpose);
}

vg_errand vg_preprocess_errand(vg_request *request, const vg_sighting *sighting, PbPresentation *presentation,
                               PbChallengeFrames *challenge) {
    PbPreprocessRequest *ask = vg_new(request->arena, PbPreprocessRequest);
    ask->presentation = presentation;
    ask->challenge = challenge;
    ask->want_texture = sighting->sensor->liveness != PB_LIVENESS_MODE_OFF;
    ask->want_crop = sighting->purpose == VG_FOR_ENROLMENT;
    ask->fingerprint = sighting->sensor->modality == PB_MODALITY_FINGERPRINT;
    vg_errand errand = vg_errand_for(request, VG_PREPROCESS, ask, NULL);
    size_t frames = presentation ? MIN(presentation->n_frames, VG_MOST_PRESENTATIONS) : 0;
    errand.exchange.timeout_ms += DECODING_MS_A_FRAME * (int)(frames * sighting->count);
    return errand;
}

static vg_status preprocess(vg_request *request, vg_sighting *sighting) {
    vg_errand *errands = vg_arena_array(request->arena, vg_errand, sighting->count);
    for (size_t i = 0; i < sighting->count; i++)
        errands[i] = vg_preprocess_errand(request, sighting, sighting->presentations[i], NULL);
    vg_status status = vg_run_errands(request, errands, sighting->count);
    for (size_t i = 0; i < sighting->count; i++) {
        if (errands[i].exchange.status.code == VG_INVALID_ARGUMENT && sighting->count > 1)
            return vg_within(vg_arena_printf(request->arena, "sample %zu", i + 1),
                             errands[i].exchange.status);
        const PbPreprocessResponse *palm = sighting->palms[i] = errands[i].exchange.response;
        if (palm && palm->advice && !sighting->retry)
            sighting->retry = vg_retry_new(request->arena, (vg_advice)palm->advice, i);
    }
    return status;
}

static vg_errand feature_errand(vg_request *request, vg_sighting *sighting) {
    PbExtractRequest *ask = vg_new(request->arena, PbExtractRequest);
    ask->model = vg_pin_model(request->arena, request->work.row.model);
    sighting->evidence->model = ask->model->id;
    for (size_t i = 0; i < sighting->count; i++)
        vg_append(request->arena, ask, rois, sighting->palms[i]->roi);
    return vg_errand_for(request, VG_FEATURE, ask, ask->model);
}

static vg_status take_templates(vg_sighting *sighting, const PbExtractResponse *answer) {
    if (answer->n_templates != sighting->count)
        return vg_fail(VG_INTERNAL, "the feature service returned %zu templates for %zu ROIs",
                       answer->n_templates, sighting->count);
    sighting->templates = answer->templates;
    /* A fake is rejected and recorded even if it is too poor to match, rather than invited to try again. */
    if (!sighting->retry && !sighting->spoof)
        sighting->retry = answer->retry;
    return vg_ok();
}

/* The textures come from the same frames as the ROIs, so liveness judges the very pixels that are matched. */
static vg_status liveness_errand(vg_request *request, const vg_sighting *sighting, vg_errand *errand) {
    PbDetectRequest *ask = vg_new(request->arena, PbDetectRequest);
    ask->model = vg_pin_model(request->arena, sighting->sensor->model);
    for (size_t i = 0; i < sighting->count; i++) {
        if (!sighting->palms[i]->texture)
            return vg_fail(VG_INTERNAL, "the preprocess service returned no texture");
        vg_append(request->arena, ask, textures, sighting->palms[i]->texture);
    }
    *errand = vg_errand_for(request, VG_LIVENESS, ask, ask->model);
    return vg_ok();
}

static vg_status take_verdict(vg_sighting *sighting, const PbDetectResponse *answer) {
    bool enforced = sighting->sensor->liveness != PB_LIVENESS_MODE_OBSERVE;
    sighting->evidence->liveness = answer->verdict;
    sighting->spoof |= enforced && !(answer->verdict && answer->verdict->live);
    if (enforced || sighting->purpose == VG_FOR_LIVENESS) {
        sighting->retry = answer->retry;
        if (!answer->verdict && !answer->retry)
            return vg_fail(VG_INTERNAL, "the liveness service returned no verdict");
    }
    return vg_ok();
}

vg_status vg_sighting_take(vg_request *request, vg_sighting *sighting) {
    vg_work_end(&request->work);
    sighting->palms = vg_arena_array(request->arena, PbPreprocessResponse *, sighting->count);
    VG_TRY(sighting->device ? vg_sighting_film(request, sighting) : preprocess(request, sighting));
    if (sighting->retry)
        return vg_ok();

    const PbSensor *sensor = sighting->sensor;
    bool liveness = sensor->liveness != PB_LIVENESS_MODE_OFF, features = sighting->purpose != VG_FOR_LIVENESS;
    PbChecks *checks = sighting->checks = vg_new(request->arena, PbChecks);
    *checks = (PbChecks){checks->base, sensor->liveness, liveness && sensor->simulated_attacks,
                         sighting->device != NULL, sighting->challenge};
    sighting->spoof = sighting->challenge == PB_CHALLENGE_FAILED;
    PbEvidence *evidence = sighting->evidence = vg_new(request->arena, PbEvidence);
    evidence->sensor = sensor->name;
    evidence->quality = 1;
    for (size_t i = 0; i < sighting->count; i++)
        evidence->quality = MIN(evidence->quality, sighting->palms[i]->quality);

    vg_errand errands[2];
    if (liveness)
        VG_TRY(liveness_errand(request, sighting, &errands[0]));
    if (features)
        errands[liveness] = feature_errand(request, sighting);
    VG_TRY(vg_run_errands(request, errands, (size_t)liveness + features));
    if (liveness)
        VG_TRY(take_verdict(sighting, errands[0].exchange.response));
    return features ? take_templates(sighting, errands[liveness].exchange.response) : vg_ok();
}

vg_status vg_sighting_refresh(vg_request *request, vg_sighting *sighting) {
    vg_work_end(&request->work);
    if (!strcmp(sighting->evidence->model, request->work.row.model))
        return vg_ok();
    PbExtractResponse *answer;
    VG_TRY(vg_run_errand(request, feature_errand(request, sighting), &answer));
    return take_templates(sighting, answer);
}

PbEvent *vg_sighting_event(vg_request *request, const vg_sighting *sighting, PbEventKind kind,
                           PbReason reason) {
    PbEvent *event = vg_new(request->arena, PbEvent);
    event->kind = kind;
    event->door = (char *)vg_sighting_door(sighting);
    event->accepted = reason == PB_REASON_UNSPECIFIED;
    event->reason = reason;
    event->checks = sighting->checks;
    event->evidence = sighting->evidence;
    if (sighting->device)
        event->detail = vg_arena_printf(request->arena, "from the device %s", sighting->device->name);
    return event;
}

PbDecision *vg_decision_of(vg_request *request, const PbEvent *event, const PbSubject *subject) {
    bool for_door = vg_request_is_from(request, VG_ROLE_DOOR);
    bool telling = event->reason == PB_REASON_UNKNOWN_SUBJECT || event->reason == PB_REASON_NOT_ENROLLED ||
                   event->reason == PB_REASON_AMBIGUOUS;
    PbDecision *decision = vg_new(request->arena, PbDecision);
    decision->id = event->id;
    decision->time = event->time;
    decision->door = event->door;
    decision->accepted = event->accepted;
    decision->reason = for_door && telling ? PB_REASON_NO_MATCH : event->reason;
    decision->checks = event->checks;
    decision->evidence = for_door ? NULL : event->evidence;
    if (subject && (event->accepted || !for_door)) {
        decision->subject = subject->name;
        decision->subject_id = subject->id;
    }
    return decision;
}
