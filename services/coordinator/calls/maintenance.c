/* The status, key rotation and backup. */
#include "services/coordinator/calls/routes.h"

#include "services/coordinator/calls/workers.h"
#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/backup.h"
#include "services/coordinator/state/subjects.h"

enum {
    KEYS_A_TRANSACTION = 200
};

vg_status vg_get_status(vg_request *request, G_GNUC_UNUSED const PbGetStatusRequest *in,
                        PbGetStatusResponse *out) {
    const vg_site_row *site = &request->work.row;
    const vg_value *counts;
    VG_TRY(vg_query_row(&request->work.tx,
                        VG_SQL("SELECT (SELECT COUNT(*) FROM subjects), (SELECT COUNT(*) FROM palms),"
                               " (SELECT COUNT(*) FROM vectors WHERE model = $1)",
                               vg_text(site->next_model)),
                        &counts));
    *out = (PbGetStatusResponse){out->base,
                                 VG_VERSION,
                                 (uint64_t)counts[0].number,
                                 (uint64_t)counts[1].number,
                                 (char *)site->model,
                                 (char *)site->previous_model,
                                 (char *)site->next_model,
                                 (PbModelStage)site->model_stage,
                                 (uint64_t)counts[2].number,
                                 (char *)site->model_failure};
    return vg_ok();
}

/* Every row names the key it is wrapped under, so the site works throughout, and a second call finishes a
 * first. */
vg_status vg_rotate_keys(vg_request *request, G_GNUC_UNUSED const PbRotateKeysRequest *in,
                         PbRotateKeysResponse *out) {
    vg_work *work = &request->work;
    vg_work_end(work);
    int64_t key_id;
    VG_TRY(vg_keyring_newest(work->site->keys, VG_KEY_MASTER, &key_id));
    out->key_id = vg_id_text(request->arena, key_id);
    VG_TRY(vg_within("the matcher must have the new key first",
                     vg_sync_matcher(request, work->row.model, key_id)));
    VG_TRY(vg_request_write(request));
    VG_TRY(vg_work_use_master(work, key_id));
    VG_TRY(vg_audit_note(work, PB_EVENT_KIND_KEYS_ROTATED, 0, "", "began, to the key %s", out->key_id));
    VG_TRY(vg_work_commit(work));
    int64_t cursor = 0;
    for (size_t count = KEYS_A_TRANSACTION; count == KEYS_A_TRANSACTION; out->subjects += count) {
        g_auto(vg_round) round = {0};
        VG_TRY(vg_round_begin(request, VG_WRITE, &round));
        VG_TRY(vg_subjects_rewrap(&round.work, &cursor, KEYS_A_TRANSACTION, &count));
        VG_TRY(vg_work_commit(&round.work));
    }
    work->destroyed = true;
    VG_TRY(vg_request_write(request));
    return vg_audit_note(work, PB_EVENT_KIND_KEYS_ROTATED, 0, "",
                         "finished, to the key %s; %" PRIu64 " subjects", out->key_id, out->subjects);
}

static vg_status send_piece(void *context, vg_span piece) {
    vg_request *request = context;
    ((PbBackupResponse *)request->response)->data = vg_field_of_span(piece);
    return vg_call_send(request->call, request->response);
}

vg_status vg_backup(vg_request *request, G_GNUC_UNUSED const PbBackupRequest *in,
                    G_GNUC_UNUSED PbBackupResponse *out) {
    VG_TRY(vg_audit_note(&request->work, PB_EVENT_KIND_BACKUP, 0, "", "under the key %016" PRIx64,
                         request->work.row.key_id));
    VG_TRY(vg_request_commit(request));
    VG_TRY(vg_work_begin(&request->work, VG_READ));
    return vg_backup_write(&request->work, send_piece, request);
}
