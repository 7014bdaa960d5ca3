#include "services/coordinator/state/founding.h"

#include "common/store/schema.h"
#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/authorities.h"
#include "services/coordinator/state/backup.h"
#include "services/coordinator/state/certificates.h"
#include "services/coordinator/state/doors.h"
#include "services/coordinator/state/journal.h"
#include "services/coordinator/state/palms.h"
#include "services/coordinator/state/sensors.h"

vg_status vg_founding_begin(vg_work *work, int64_t *holds) {
    VG_TRY(vg_tx_begin(work->site->store, VG_WRITE, work->arena, &work->tx));
    VG_TRY(vg_tx_take_long(&work->tx));
    VG_TRY(vg_schema_migrate(&work->tx));
    return vg_query_number(&work->tx, VG_SQL("SELECT id FROM site"), holds);
}

vg_status vg_found_new(vg_work *work, const vg_model *projection, PbLivenessMode mode,
                       const vg_model *liveness) {
    work->now = g_get_real_time();
    work->secret = vg_key_random();
    work->row =
        (vg_site_row){vg_random_id(),       .model = vg_arena_text(work->arena, vg_model_id(projection)),
                      .previous_model = "", .next_model = "",
                      .model_failure = "",  .pruned_id = ""};
    int64_t key_id;
    VG_TRY(vg_keyring_newest(work->site->keys, VG_KEY_MASTER, &key_id));
    VG_TRY(vg_work_use_master(work, key_id));
    VG_TRY(vg_execute(&work->tx, VG_SQL("INSERT INTO site (id) VALUES ($1)", vg_number(work->row.id))));
    size_t replayed;
    VG_TRY(vg_founding_settle(work, "made", &replayed));
    VG_TRY(vg_model_store(work, projection));
    PbSensor *sensor;
    VG_TRY(vg_sensor_save(work, "", mode, liveness, &sensor));
    return vg_authority_add(work, true);
}

vg_status vg_found_from_backup(vg_work *work, FILE *backup) {
    VG_TRY(vg_tables_empty(&work->tx));
    VG_TRY(vg_backup_load(backup, work->site->keys, &work->tx));
    return vg_work_load(work);
}

vg_status vg_found_from_store(vg_work *work, vg_work *source) {
    VG_TRY(vg_tables_empty(&work->tx));
    VG_TRY(vg_tables_copy(&source->tx, &work->tx));
    return vg_work_load(work);
}

vg_status vg_founding_settle(vg_work *work, const char *what_happened, size_t *replayed) {
    work->row.epoch = vg_random_id();
    VG_TRY(vg_audit_note(work, PB_EVENT_KIND_STORE_CHANGED, 0, "", "%s", what_happened));
    return vg_journal_replay(work, replayed);
}

static vg_status verify_subject(vg_work *work, const vg_subject *subject, vg_census *census) {
    PbSubject *full;
    VG_TRY(vg_subject_with_palms(work, subject, &full));
    for (size_t i = 0; i < full->n_palms; i++, census->palms++) {
        vg_stored_palm palm;
        PbTemplateSet *templates;
        VG_TRY(vg_palm_of_hand(work, subject->id, full->palms[i]->hand, &palm));
        VG_TRY(vg_palm_crops(work, subject, palm.hand, vg_new(work->arena, PbRecutRequest)));
        VG_TRY(vg_palm_templates(work, subject, palm.id, work->row.model, &templates));
    }
    return vg_ok();
}

vg_status vg_site_verify(vg_work *work, vg_census *census) {
    *census = (vg_census){0};
    for (int64_t after = 0;;) {
        g_auto(vg_step) step = vg_work_step(work);
        vg_subject **subjects;
        size_t count;
        VG_TRY(vg_subjects_after(&step, after, "", 100, &subjects, &count));
        if (!count)
            break;
        for (size_t i = 0; i < count; i++)
            VG_TRY(vg_within(subjects[i]->record->id, verify_subject(&step, subjects[i], census)));
        census->subjects += count;
        after = subjects[count - 1]->id;
    }
    vg_span file;
    VG_TRY(vg_model_fetch(work, work->row.model, &file));
    PbListSensorsResponse *list = vg_new(work->arena, PbListSensorsResponse);
    VG_TRY(vg_sensors_list(work, list));
    for (size_t i = 0; i < list->n_sensors; i++)
        if (*list->sensors[i]->model)
            VG_TRY(vg_model_fetch(work, list->sensors[i]->model, &file));
    VG_TRY(vg_doors_after(work, "", INT32_MAX, vg_new(work->arena, PbListDoorsResponse)));
    return vg_audit_verify(work, NULL, 0, &census->events);
}
