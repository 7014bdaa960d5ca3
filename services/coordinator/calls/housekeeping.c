#include "services/coordinator/calls/jobs.h"

#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/journal.h"
#include "services/coordinator/state/models.h"

/* Each chore looks in a read transaction, and takes the write lock only if there is something to do. It looks
 * again under the lock, since another coordinator may have done it meanwhile. */
typedef vg_status chore(vg_work *work, bool act, bool *due);

static vg_status erase_overdue(vg_work *work, bool act, bool *due) {
    vg_rows rows;
    VG_TRY(vg_query(&work->tx,
                    VG_SQL("SELECT id FROM subjects WHERE erase_after > 0 AND erase_after <= $1 LIMIT 10",
                           vg_number(work->now)),
                    &rows));
    *due = rows.count > 0;
    for (size_t i = 0; act && i < rows.count; i++)
        VG_TRY(vg_journal_perform(work, (vg_act){VG_ERASE_SUBJECT, rows.at[i][0].number},
                                  "its erase-after time came"));
    return vg_ok();
}

/* Events go a hundredth of the period late, so that a busy site prunes in batches and not at every tick. */
static vg_status prune_log(vg_work *work, bool act, bool *due) {
    int64_t period = (int64_t)(work->site->config->retention_days * (double)G_TIME_SPAN_DAY), through = 0;
    int64_t slack = act ? 0 : MIN(period / 100, G_TIME_SPAN_HOUR);
    if (period)
        VG_TRY(vg_audit_due(work, work->now - period - slack, &through));
    *due = through > 0;
    return act && through ? vg_audit_prune(work, through) : vg_ok();
}

static vg_status discard_models(vg_work *work, bool act, bool *due) {
    const char *id;
    VG_TRY(vg_model_find_unused(work, &id));
    *due = id != NULL;
    return act && id ? vg_model_discard(work, id) : vg_ok();
}

static vg_status forget_old_requests(vg_work *work, bool act, bool *due) {
    vg_value yesterday = vg_number(work->now - G_TIME_SPAN_DAY),
             with_slack = vg_number(yesterday.number - G_TIME_SPAN_MINUTE);
    int64_t found;
    VG_TRY(vg_query_number(&work->tx,
                           VG_SQL("SELECT 1 WHERE EXISTS (SELECT 1 FROM requests WHERE time < $1) OR EXISTS "
                                  "(SELECT 1 FROM lockouts WHERE touched < $1)",
                                  with_slack),
                           &found));
    *due = found;
    if (!act)
        return vg_ok();
    VG_TRY(vg_execute(
        &work->tx,
        VG_SQL("DELETE FROM requests WHERE tag IN (SELECT tag FROM requests WHERE time < $1 LIMIT 5000)",
               yesterday)));
    return vg_execute(&work->tx, VG_SQL("DELETE FROM lockouts WHERE touched < $1", yesterday));
}

static vg_status do_chore(vg_work *work, chore *task, bool *more) {
    bool due;
    VG_TRY(vg_work_begin(work, VG_READ));
    VG_TRY(task(work, false, &due));
    if (!due)
        return vg_ok();
    *more = true;
    VG_TRY(vg_work_begin(work, VG_WRITE));
    VG_TRY(task(work, true, &due));
    return vg_work_commit(work);
}

vg_status vg_housekeeping_step(vg_request *request, bool *more) {
    static chore *const CHORES[] = {erase_overdue, discard_models, forget_old_requests, prune_log};
    vg_site_scrub(request->work.site);
    for (size_t i = 0; i < G_N_ELEMENTS(CHORES); i++)
        VG_TRY(do_chore(&request->work, CHORES[i], more));
    return vg_ok();
}
