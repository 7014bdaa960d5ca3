#include "services/coordinator/state/subjects.h"

#include "common/store/bindings.h"
#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/lockouts.h"

enum {
    ID,
    KEY_ID,
    SUBJECT_KEY,
    RECORD
};
#define SUBJECT_COLUMNS "SELECT s.id, s.key_id, s.subject_key, s.record FROM subjects s "

static vg_binding key_binding(int64_t id) {
    return (vg_binding){"subject key", id};
}

static vg_binding record_binding(int64_t id) {
    return (vg_binding){"subject record", id};
}

vg_key vg_subject_template_key(const vg_subject *subject) {
    return vg_key_derive(&subject->key, "templates");
}

vg_value vg_name_tag(vg_work *work, const char *name) {
    return VG_TAG(work, "name", vg_span_of_text(name));
}

vg_value vg_badge_tag(vg_work *work, const PbBadge *badge) {
    return VG_TAG(work, "badge", vg_span_of_text(badge->format), vg_span_of(badge->facility_code),
                  vg_span_of(badge->number));
}

static vg_status open_key(vg_work *work, const vg_value *row, vg_subject **opened) {
    vg_subject *subject = *opened = vg_arena_array(work->arena, vg_subject, 1);
    subject->id = row[ID].number;
    g_auto(vg_key) master = {0};
    VG_TRY(vg_keyring_get(work->site->keys, VG_KEY_MASTER, row[KEY_ID].number, &master));
    return vg_unseal_key(&master, key_binding(subject->id), row[SUBJECT_KEY].bytes, &subject->key);
}

static vg_status open_row(vg_work *work, const vg_value *row, vg_subject **opened) {
    VG_TRY(open_key(work, row, opened));
    vg_subject *subject = *opened;
    VG_TRY(vg_unseal_message(work, &subject->key, record_binding(subject->id), row[RECORD], &PbSubject_type,
                             &subject->record));
    subject->record->id = vg_id_text(work->arena, subject->id);
    return vg_ok();
}

static vg_status find(vg_work *work, vg_sql sql, vg_subject **subject) {
    const vg_value *row;
    VG_TRY(vg_query_row(&work->tx, sql, &row));
    *subject = NULL;
    return row ? open_row(work, row, subject) : vg_ok();
}

vg_status vg_subject_by_id(vg_work *work, int64_t id, vg_subject **subject) {
    return find(work, VG_SQL(SUBJECT_COLUMNS "WHERE id = $1", vg_number(id)), subject);
}

/* A tag is only an index, and could have been moved to another row. The sealed record has the last word. */
static vg_status moved_tag(const char *what) {
    return vg_fail(VG_DATA_LOSS, "a stored %s is damaged, or was moved from another row: restore a backup",
                   what);
}

vg_status vg_subject_by_name(vg_work *work, const char *name, vg_subject **subject) {
    VG_TRY(find(work, VG_SQL(SUBJECT_COLUMNS "WHERE name_tag = $1", vg_name_tag(work, name)), subject));
    return *subject && strcmp((*subject)->record->name, name) != 0 ? moved_tag("name") : vg_ok();
}

vg_status vg_subject_by_badge(vg_work *work, const PbBadge *badge, vg_subject **subject) {
    VG_TRY(find(work,
                VG_SQL(SUBJECT_COLUMNS "JOIN badges b ON b.subject = s.id WHERE b.tag = $1",
                       vg_badge_tag(work, badge)),
                subject));
    return *subject && !vg_record_has_badge((*subject)->record, badge) ? moved_tag("badge") : vg_ok();
}

static vg_status no_such_subject(const char *name) {
    return vg_fail(VG_NOT_FOUND, "there is no subject \"%s\": `veingate subject list` shows those there are",
                   name);
}

vg_status vg_subject_require(vg_work *work, const char *name, vg_subject **subject) {
    VG_TRY(vg_name_check(work->arena, "the subject's name", (char **)&name));
    VG_TRY(vg_subject_by_name(work, name, subject));
    return *subject ? vg_ok() : no_such_subject(name);
}

static vg_status id_of_name(vg_work *work, const char *name, int64_t *id) {
    return vg_query_number(
        &work->tx, VG_SQL("SELECT id FROM subjects WHERE name_tag = $1", vg_name_tag(work, name)), id);
}

vg_status vg_subject_require_id(vg_work *work, const char *name, int64_t *id) {
    VG_TRY(vg_name_check(work->arena, "the subject's name", (char **)&name));
    VG_TRY(id_of_name(work, name, id));
    return *id ? vg_ok() : no_such_subject(name);
}

vg_status vg_subjects_after(vg_work *work, int64_t after, const char *group, size_t most,
                            vg_subject ***subjects, size_t *count) {
    const char *text = *group ? SUBJECT_COLUMNS
                           "JOIN memberships m ON m.subject = s.id WHERE m.group_name = $3 AND m.subject > "
                           "$1 AND s.id > $1 ORDER BY m.subject LIMIT $2"
                              : SUBJECT_COLUMNS "WHERE id > $1 ORDER BY id LIMIT $2";
    vg_rows rows;
    VG_TRY(
        vg_query(&work->tx, VG_SQL(text, vg_number(after), vg_number((int64_t)most), vg_text(group)), &rows));
    *subjects = vg_arena_array(work->arena, vg_subject *, rows.count);
    *count = rows.count;
    for (size_t i = 0; i < rows.count; i++)
        VG_TRY(open_row(work, rows.at[i], &(*subjects)[i]));
    return vg_ok();
}

static vg_status save_badges(vg_work *work, int64_t id, const PbSubject *record) {
    VG_TRY(vg_execute(&work->tx, VG_SQL("DELETE FROM badges WHERE subject = $1", vg_number(id))));
    for (size_t i = 0; i < record->n_badges; i++) {
        int64_t taken;
        VG_TRY(vg_query_number(
            &work->tx,
            VG_SQL("INSERT INTO badges VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING subject",
                   vg_badge_tag(work, record->badges[i]), vg_number(id)),
            &taken));
        if (!taken)
            return vg_fail(VG_ALREADY_EXISTS,
                           "badge %" PRIu64
                           " belongs to another subject: `veingate subject show --badge` says whose",
                           record->badges[i]->number);
    }
    return vg_ok();
}

static vg_status save_groups(vg_work *work, int64_t id, const PbSubject *record) {
    VG_TRY(vg_execute(&work->tx, VG_SQL("DELETE FROM memberships WHERE subject = $1", vg_number(id))));
    for (size_t i = 0; i < record->n_groups; i++)
        VG_TRY(vg_execute(&work->tx, VG_SQL("INSERT INTO memberships VALUES ($1, $2)", vg_number(id),
                                            vg_text(record->groups[i]))));
    return vg_ok();
}

/* The subject's key under the master key, and its template key under the matchers' key. */
static vg_status wrap_keys(vg_work *work, const vg_subject *subject, vg_value wrapped[2]) {
    g_auto(vg_key) master = {0};
    g_auto(vg_key) for_matchers = {0};
    g_auto(vg_key) template_key = vg_subject_template_key(subject);
    VG_TRY(vg_keyring_get(work->site->keys, VG_KEY_MASTER, work->row.key_id, &master));
    VG_TRY(vg_keyring_get(work->site->keys, VG_KEY_TEMPLATE, work->row.key_id, &for_matchers));
    wrapped[0] = vg_blob(vg_seal(work->arena, &master, key_binding(subject->id), vg_span_of(subject->key)));
    wrapped[1] = vg_blob(
        vg_seal(work->arena, &for_matchers, vg_template_key_binding(subject->id), vg_span_of(template_key)));
    return vg_ok();
}

static vg_status write_row(vg_work *work, const vg_subject *subject, const PbSubject *record) {
    vg_value keys[2];
    VG_TRY(wrap_keys(work, subject, keys));
    return vg_execute(
        &work->tx,
        VG_SQL(
            "INSERT INTO subjects VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (id) DO UPDATE SET"
            " name_tag = $2, erase_after = $3, key_id = $4, subject_key = $5, template_key = $6, record = $7",
            vg_number(subject->id), vg_name_tag(work, record->name),
            vg_number(record->erase_after ? vg_timestamp_us(record->erase_after) : 0),
            vg_number(work->row.key_id), keys[0], keys[1],
            vg_seal_message(work, &subject->key, record_binding(subject->id), record)));
}

vg_status vg_subject_save(vg_work *work, vg_subject **saved, PbSubject *record) {
    vg_subject *subject = *saved;
    int64_t holder;
    VG_TRY(id_of_name(work, record->name, &holder));
    if (holder && (!subject || holder != subject->id))
        return vg_fail(VG_ALREADY_EXISTS,
                       "there is a subject \"%s\" already: change it with `veingate subject set`, or choose "
                       "another name",
                       record->name);
    if (!subject) {
        subject = vg_arena_array(work->arena, vg_subject, 1);
        *subject = (vg_subject){vg_work_new_id(work), vg_key_random(), vg_new(work->arena, PbSubject)};
    }
    VG_TRY(write_row(work, subject, record));
    if (vg_record_field_differs(work->arena, subject->record, record, "badges"))
        VG_TRY(save_badges(work, subject->id, record));
    if (vg_record_field_differs(work->arena, subject->record, record, "groups")) {
        VG_TRY(save_groups(work, subject->id, record));
        if (*saved)
            VG_TRY(vg_work_touch_subject(work, subject->id));
    }
    VG_TRY(vg_audit_note(work, *saved ? PB_EVENT_KIND_SUBJECT_UPDATED : PB_EVENT_KIND_SUBJECT_CREATED,
                         subject->id, "", "%s",
                         vg_subject_differences(work->arena, subject->record, record)));
    record->id = vg_id_text(work->arena, subject->id);
    subject->record = record;
    *saved = subject;
    return vg_ok();
}

vg_status vg_subject_delete(vg_work *work, int64_t id) {
    static const char *const STATEMENTS[] = {
        "DELETE FROM subjects WHERE id = $1",
        "DELETE FROM badges WHERE subject = $1",
        "DELETE FROM memberships WHERE subject = $1",
        /* The row stays, so that a late retry of an old write cannot bring the subject back. */
        "UPDATE requests SET response = substr(response, 1, 0) WHERE subject = $1",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(STATEMENTS); i++)
        VG_TRY(vg_execute(&work->tx, VG_SQL(STATEMENTS[i], vg_number(id))));
    VG_TRY(vg_lockouts_clear(work, id));
    return vg_work_touch_subject(work, id);
}

vg_status vg_subjects_rewrap(vg_work *work, int64_t *cursor, size_t most, size_t *count) {
    vg_rows rows;
    VG_TRY(vg_query(&work->tx,
                    VG_SQL(SUBJECT_COLUMNS "WHERE id > $1 AND key_id <> $2 ORDER BY id LIMIT $3",
                           vg_number(*cursor), vg_number(work->row.key_id), vg_number((int64_t)most)),
                    &rows));
    for (size_t i = 0; i < rows.count; i++) {
        vg_subject *subject;
        vg_value keys[2];
        VG_TRY(open_key(work, rows.at[i], &subject));
        VG_TRY(wrap_keys(work, subject, keys));
        VG_TRY(vg_execute(
            &work->tx,
            VG_SQL("UPDATE subjects SET key_id = $2, subject_key = $3, template_key = $4 WHERE id = $1",
                   vg_number(*cursor = subject->id), vg_number(work->row.key_id), keys[0], keys[1])));
    }
    *count = rows.count;
    return vg_ok();
}
