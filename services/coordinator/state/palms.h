/* Enrolled palms: their samples' crops, and their templates under each model. */
#pragma once

#include "services/coordinator/state/subjects.h"

enum {
    VG_PALM_MAX_SAMPLES = 64
};

typedef struct {
    int64_t id; /* 0 if there is no such palm */
    int64_t subject;
    PbHand hand;
} vg_stored_palm;

VG_MUST_USE vg_status vg_palm_by_id(vg_work *work, int64_t id, vg_stored_palm *palm);
VG_MUST_USE vg_status vg_palm_of_hand(vg_work *work, int64_t subject, PbHand hand, vg_stored_palm *palm);

/* The subject's record with its palms filled in. */
VG_MUST_USE vg_status vg_subject_with_palms(vg_work *work, const vg_subject *subject, PbSubject **full);

typedef struct {
    PbSample *about;
    vg_span crop;
    ProtobufCBinaryData template_bytes; /* under the site's model */
} vg_new_sample;

/* Adds samples to the hand, which gets a new palm id. */
VG_MUST_USE vg_status vg_palm_add(vg_work *work, const vg_subject *subject, PbHand hand,
                                  const vg_new_sample *samples, size_t count);

/* An absent one is fine. A deletion that must outlast a restore goes through the journal, which calls this.
 */
VG_MUST_USE vg_status vg_palm_delete(vg_work *work, int64_t subject, PbHand hand);

/* Appends the crops of the hand's samples to the request. */
VG_MUST_USE vg_status vg_palm_crops(vg_work *work, const vg_subject *subject, PbHand hand,
                                    PbRecutRequest *crops);

/* Reads or stores the palm's templates under a model. Storing what is there already does nothing. */
VG_MUST_USE vg_status vg_palm_templates(vg_work *work, const vg_subject *subject, int64_t palm,
                                        const char *model, PbTemplateSet **set);
VG_MUST_USE vg_status vg_palm_store_templates(vg_work *work, const vg_subject *subject, int64_t palm,
                                              const char *model, const PbTemplateSet *set);
