#include "services/coordinator/state/journal.h"

#include "common/base/file.h"
#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/authorities.h"
#include "services/coordinator/state/certificates.h"
#include "services/coordinator/state/palms.h"

static const char CONTENTS[] = "veingate-journal 1\n";
static const char *const KINDS[] = {"erase", "palm", "revoke", "retire"};

static vg_status write_entry(const vg_config *config, const char *name) {
    VG_TRY(vg_folder_make(config->journal, 0700));
    g_autofree char *path = g_build_filename(config->journal, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? vg_ok()
                                                 : vg_file_write(path, vg_span_of_text(CONTENTS), 0600);
}

static char *site_marker(int64_t site_id) {
    return g_strdup_printf("site-%016" PRIx64, site_id);
}

bool vg_journal_belongs(const char *folder, int64_t site_id) {
    g_autofree char *marker = site_marker(site_id), *path = g_build_filename(folder, marker, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* Whether the store still has what the act removes. */
static vg_status is_pending(vg_work *work, vg_act act, int64_t *pending) {
    static const char *const QUERIES[] = {
        [VG_ERASE_SUBJECT] = "SELECT 1 FROM subjects WHERE id = $1",
        /* The palm may have had fewer samples, and so an earlier id, in the state that came back. */
        [VG_DELETE_PALM] = "SELECT 1 FROM palms WHERE id <= $1 AND subject = $2 AND hand = $3",
        [VG_REVOKE_CERTIFICATE] = "SELECT 1 FROM certificates WHERE lineage = $1 AND revoked = 0",
        [VG_RETIRE_AUTHORITY] = "SELECT 1 FROM authorities WHERE serial = $1",
    };
    g_auto(vg_step) step = vg_work_step(work);
    return vg_query_number(
        &step.tx, VG_SQL(QUERIES[act.kind], vg_number(act.id), vg_number(act.subject), vg_number(act.hand)),
        pending);
}

static vg_status carry_out(vg_work *work, vg_act act, const char *why) {
    work->destroyed = true;
    switch (act.kind) {
    case VG_ERASE_SUBJECT:
        VG_TRY(vg_palm_delete(work, act.id, PB_HAND_LEFT));
        VG_TRY(vg_palm_delete(work, act.id, PB_HAND_RIGHT));
        VG_TRY(vg_subject_delete(work, act.id));
        return vg_audit_note(work, PB_EVENT_KIND_SUBJECT_ERASED, act.id, "", "%s", why);
    case VG_DELETE_PALM:
        VG_TRY(vg_palm_delete(work, act.subject, act.hand));
        return vg_audit_note(work, PB_EVENT_KIND_PALM_DELETED, act.subject, "", "%s hand, %s",
                             vg_enum_name(work->arena, &PbHand_type, act.hand), why);
    case VG_REVOKE_CERTIFICATE:
        VG_TRY(vg_certificates_revoke(work, act.id));
        return vg_audit_note(work, PB_EVENT_KIND_CERTIFICATE_REVOKED, 0, "",
                             "%016" PRIx64 " and its renewals, %s", act.id, why);
    default:
        VG_TRY(vg_authority_retire(work, act.id));
        return vg_audit_note(work, PB_EVENT_KIND_AUTHORITY_CHANGED, 0, "", "%016" PRIx64 " retired, %s",
                             act.id, why);
    }
}

vg_status vg_journal_perform(vg_work *work, vg_act act, const char *why) {
    g_autofree char *name =
        g_strdup_printf("%s-%" PRIx64 "-%" PRIx64 "-%d", KINDS[act.kind], act.id, act.subject, act.hand);
    VG_TRY(write_entry(work->site->config, name));
    return carry_out(work, act, why);
}

/* False for the site's marker, and for what is left of a write that was cut short. */
static bool parse_entry(const char *path, vg_act *act) {
    g_auto(GStrv) words = g_strsplit(strrchr(path, '/') + 1, "-", 4);
    guint64 numbers[3];
    if (g_strv_length(words) != 4)
        return false;
    for (int i = 0; i < 3; i++)
        if (!g_ascii_string_to_unsigned(words[i + 1], 16, 0, INT64_MAX, &numbers[i], NULL))
            return false;
    for (size_t kind = 0; kind < G_N_ELEMENTS(KINDS); kind++)
        if (!strcmp(words[0], KINDS[kind])) {
            *act = (vg_act){(vg_act_kind)kind, (int64_t)numbers[0], (int64_t)numbers[1], (PbHand)numbers[2]};
            return true;
        }
    return false;
}

vg_status vg_journal_replay(vg_work *work, size_t *replayed) {
    g_autofree char *marker = site_marker(work->row.id);
    VG_TRY(write_entry(work->site->config, marker));
    g_autoptr(GPtrArray) entries = NULL;
    VG_TRY(vg_folder_list(work->site->config->journal, G_FILE_TEST_IS_REGULAR, &entries));
    *replayed = 0;
    for (guint i = 0; i < entries->len; i++) {
        vg_act act = {0};
        int64_t pending = false;
        if (parse_entry(entries->pdata[i], &act))
            VG_TRY(is_pending(work, act, &pending));
        if (pending) {
            VG_TRY(carry_out(work, act, "replayed from the journal"));
            ++*replayed;
        }
    }
    return vg_ok();
}

vg_status vg_journal_merge(const vg_config *config, const char *folder) {
    g_autoptr(GPtrArray) entries = NULL;
    VG_TRY(vg_folder_list(folder, G_FILE_TEST_IS_REGULAR, &entries));
    for (guint i = 0; i < entries->len; i++)
        VG_TRY(write_entry(config, strrchr(entries->pdata[i], '/') + 1));
    return vg_ok();
}
