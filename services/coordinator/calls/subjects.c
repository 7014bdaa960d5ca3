/* The calls on one subject, and the listing. */
#include "services/coordinator/calls/routes.h"

#include "services/coordinator/calls/workers.h"
#include "services/coordinator/sheet/columns.h"
#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/journal.h"
#include "services/coordinator/state/lockouts.h"
#include "services/coordinator/state/palms.h"

static vg_status save(vg_request *request, vg_subject *subject, PbSubject *record, PbSubject **stored) {
    VG_TRY(vg_subject_check(request->arena, record));
    VG_TRY(vg_subject_save(&request->work, &subject, record));
    request->subject = subject->id;
    return vg_subject_with_palms(&request->work, subject, stored);
}

vg_status vg_create_subject(vg_request *request, const PbCreateSubjectRequest *in,
                            PbCreateSubjectResponse *out) {
    return save(request, NULL, in->subject ? in->subject : vg_new(request->arena, PbSubject), &out->subject);
}

vg_status vg_get_subject(vg_request *request, const PbGetSubjectRequest *in, PbGetSubjectResponse *out) {
    vg_work *work = &request->work;
    vg_subject *subject;
    if (in->key_case == PbGetSubjectRequest_case(KEY_BADGE)) {
        VG_TRY(vg_subject_by_badge(work, in->badge, &subject));
    } else if (in->key_case == PbGetSubjectRequest_case(KEY_SUBJECT_ID)) {
        int64_t id;
        VG_TRY(vg_id_parse("a subject's id", in->subject_id, &id));
        VG_TRY(vg_subject_by_id(work, id, &subject));
    } else {
        VG_TRY(vg_subject_require(work, in->key_case ? in->subject : "", &subject));
    }
    return subject
               ? vg_subject_with_palms(work, subject, &out->subject)
               : vg_fail(VG_NOT_FOUND,
                         "no subject has that id or badge: `veingate subject list` shows those there are");
}

vg_status vg_update_subject(vg_request *request, const PbUpdateSubjectRequest *in,
                            PbUpdateSubjectResponse *out) {
    if (!in->update_mask || !in->update_mask->n_paths)
        return vg_fail(VG_INVALID_ARGUMENT, "update_mask names no field to change");
    vg_subject *subject;
    VG_TRY(vg_subject_require(&request->work, in->subject, &subject));
    const PbSubject *changes = in->changes ? in->changes : vg_new(request->arena, PbSubject);
    PbSubject *record = vg_arena_copy(request->arena, subject->record, sizeof *record);
    for (size_t i = 0; i < in->update_mask->n_paths; i++) {
        const char *path = in->update_mask->paths[i];
        if (!g_strv_contains(vg_column_names, path))
            return vg_fail(VG_INVALID_ARGUMENT,
                           "update_mask names \"%s\", which is not a field of a subject that can be changed",
                           path);
        vg_field_copy(record, changes, vg_column_named(path));
    }
    return save(request, subject, record, &out->subject);
}

vg_status vg_list_subjects(vg_request *request, const PbListSubjectsRequest *in,
                           PbListSubjectsResponse *out) {
    /* Clients accept 4 MiB by default, so a page of large subjects ends early. */
    enum {
        MOST_PAGE_BYTES = 3 << 20
    };
    int64_t after;
    VG_TRY(vg_id_parse("a page token", in->page_token, &after));
    char *group = in->group;
    if (*group)
        VG_TRY(vg_name_check(request->arena, "the group's name", &group));
    size_t most = vg_page_size(in->page_size), count, bytes = 0;
    vg_subject **subjects;
    VG_TRY(vg_subjects_after(&request->work, after, group, most + 1, &subjects, &count));
    for (size_t i = 0; i < MIN(count, most) && bytes < MOST_PAGE_BYTES; i++) {
        PbSubject *full;
        VG_TRY(vg_subject_with_palms(&request->work, subjects[i], &full));
        vg_append(request->arena, out, subjects, full);
        bytes += protobuf_c_message_get_packed_size(&full->base);
    }
    if (out->n_subjects < count)
        out->next_page_token = out->subjects[out->n_subjects - 1]->id;
    return vg_ok();
}

static vg_status destroy(vg_request *request, vg_act act) {
    VG_TRY(vg_journal_perform(&request->work, act, "on request"));
    VG_TRY(vg_request_commit(request));
    vg_remove_traces(request);
    return vg_ok();
}

vg_status vg_delete_palm(vg_request *request, const PbDeletePalmRequest *in,
                         G_GNUC_UNUSED PbDeletePalmResponse *out) {
    if (!in->hand)
        return vg_fail(VG_INVALID_ARGUMENT, "say which hand to delete: left or right");
    int64_t subject;
    VG_TRY(vg_subject_require_id(&request->work, in->subject, &subject));
    vg_stored_palm palm;
    VG_TRY(vg_palm_of_hand(&request->work, subject, in->hand, &palm));
    if (!palm.id)
        return vg_fail(VG_NOT_FOUND,
                       "the subject has no %s hand enrolled: `veingate subject show` says which it has",
                       vg_enum_name(request->arena, &PbHand_type, in->hand));
    return destroy(request, (vg_act){VG_DELETE_PALM, palm.id, subject, in->hand});
}

vg_status vg_erase(vg_request *request, const PbEraseRequest *in, PbEraseResponse *out) {
    int64_t subject;
    VG_TRY(vg_subject_require_id(&request->work, in->subject, &subject));
    out->subject_id = vg_id_text(request->arena, subject);
    return destroy(request, (vg_act){VG_ERASE_SUBJECT, subject});
}

vg_status vg_clear_lockout(vg_request *request, const PbClearLockoutRequest *in,
                           G_GNUC_UNUSED PbClearLockoutResponse *out) {
    int64_t subject;
    VG_TRY(vg_subject_require_id(&request->work, in->subject, &subject));
    VG_TRY(vg_lockouts_clear(&request->work, subject));
    return vg_audit_note(&request->work, PB_EVENT_KIND_LOCKOUT_CLEARED, subject, "", "at every door");
}
