/* Steps 1 to 3 of every decision: capture, preprocess, then liveness beside features. */
#pragma once

#include "services/coordinator/calls/workers.h"

enum {
    VG_MOST_PRESENTATIONS = 16
};

typedef enum {
    VG_FOR_MATCHING,
    VG_FOR_ENROLMENT, /* also keeps the crops */
    VG_FOR_LIVENESS,  /* makes no templates */
} vg_sighting_purpose;

/* Where a request says that its frames come from. */
typedef struct {
    PbPresentation *const *presentations;
    size_t count; /* of those; without them, how many to take from the device */
    const char *device, *door, *sensor;
} vg_source;

typedef struct {
    vg_sighting_purpose purpose;
    PbDoor *door; /* may be NULL */
    PbSensor *sensor;
    const vg_device_config *device; /* NULL for the caller's own frames */
    size_t count;
    PbPresentation *const *presentations;
    vg_guide *guide; /* may be NULL */

    PbRetry *retry; /* if set, nothing below is */
    PbPreprocessResponse **palms;
    ProtobufCBinaryData *templates; /* those of a spoof may be empty */
    PbChecks *checks;
    PbEvidence *evidence; /* with the sensor, model, quality and liveness filled in */
    PbChallenge challenge;
    bool spoof; /* the challenge failed; or liveness is enforced, and failed */
} vg_sighting;

/* Within the request's transaction: finds the door, device and profile, and checks that the caller may use
 * them. */
VG_MUST_USE vg_status vg_sighting_plan(vg_request *request, vg_source source, vg_sighting_purpose purpose,
                                       vg_sighting *sighting);

/* Ends the transaction, and asks the workers. */
VG_MUST_USE vg_status vg_sighting_take(vg_request *request, vg_sighting *sighting);

/* Step 2 for one presentation. `challenge` may be NULL. */
vg_errand vg_preprocess_errand(vg_request *request, const vg_sighting *sighting, PbPresentation *presentation,
                               PbChallengeFrames *challenge);

static inline const char *vg_sighting_door(const vg_sighting *sighting) {
    return sighting->door ? sighting->door->name : "";
}

/* Makes the templates again, if the site has switched models since. Ends the transaction. */
VG_MUST_USE vg_status vg_sighting_refresh(vg_request *request, vg_sighting *sighting);

/* An event with the sighting's door, checks and evidence. */
PbEvent *vg_sighting_event(vg_request *request, const vg_sighting *sighting, PbEventKind kind,
                           PbReason reason);

/* The decision that a stored event records, as the caller may see it. `subject` may be NULL. */
PbDecision *vg_decision_of(vg_request *request, const PbEvent *event, const PbSubject *subject);

/* Chooses the member of a response's `answer`: the retry if there is one, or else the one named. */
#define VG_SET_ANSWER(Type, response, retry_or_null, MEMBER)                                                 \
    ((response)->answer_case = (retry_or_null)                                                               \
                                   ? ((response)->retry = (retry_or_null), Type##_case(ANSWER_RETRY))        \
                                   : Type##_case(ANSWER_##MEMBER))
