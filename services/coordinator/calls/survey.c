/* The metrics that no call keeps up to date: which doors are offline, and when certificates run out. */
#include "services/coordinator/calls/jobs.h"

#include "common/metrics/metrics.h"
#include "services/coordinator/state/doors.h"

enum {
    HEALTH_TIMEOUT_MS = 2000,
    DOORS_A_PAGE = 1000
};

/* Adds the name of each device that answers. */
static void probe_devices(vg_request *request, GHashTable *answering) {
    GHashTable *cameras = request->coordinator->cameras;
    guint count;
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(cameras, &count);
    vg_channel **channels = vg_arena_array(request->arena, vg_channel *, count);
    bool *answered = vg_arena_array(request->arena, bool, count);
    for (guint i = 0; i < count; i++)
        channels[i] = g_hash_table_lookup(cameras, names[i]);
    vg_channels_answering(channels, count, HEALTH_TIMEOUT_MS, answered);
    for (guint i = 0; i < count; i++) {
        vg_record(VG_METRIC_DEVICE_UP, answered[i], names[i]);
        if (answered[i])
            g_hash_table_add(answering, (char *)names[i]);
    }
}

static vg_status record_doors(vg_work *work, GHashTable *answering) {
    size_t offline = 0;
    for (const char *after = ""; after;) {
        PbListDoorsResponse *page = vg_new(work->arena, PbListDoorsResponse);
        VG_TRY(vg_doors_after(work, after, DOORS_A_PAGE, page));
        for (size_t i = 0; i < page->n_doors; i++)
            offline += *page->doors[i]->device && !g_hash_table_contains(answering, page->doors[i]->device);
        after = page->n_doors == DOORS_A_PAGE ? page->doors[DOORS_A_PAGE - 1]->name : NULL;
    }
    vg_record(VG_METRIC_DOORS_OFFLINE, offline);
    return vg_ok();
}

/* A holder counts by its newest certificate. One that has lapsed already is past warning of. */
static vg_status record_expiries(vg_work *work) {
    vg_rows rows;
    VG_TRY(
        vg_query(&work->tx,
                 VG_SQL("SELECT role, MIN(newest) FROM (SELECT role, MAX(expires) AS newest FROM certificates"
                        " WHERE revoked = 0 AND expires > $1 GROUP BY role, name) AS holders GROUP BY role",
                        vg_number(work->now)),
                 &rows));
    for (int role = VG_ROLE_ADMINISTRATOR; role <= VG_ROLE_SERVICE; role++) {
        int64_t first = 0;
        for (size_t i = 0; i < rows.count; i++)
            first = rows.at[i][0].number == role ? rows.at[i][1].number : first;
        vg_record(VG_METRIC_ISSUED_EXPIRY, (double)first / G_USEC_PER_SEC, vg_role_name((vg_role)role));
    }
    return vg_ok();
}

vg_status vg_survey_step(vg_request *request, G_GNUC_UNUSED bool *more) {
    g_autoptr(GHashTable) answering = g_hash_table_new(g_str_hash, g_str_equal);
    probe_devices(request, answering);
    VG_TRY(vg_work_begin(&request->work, VG_READ));
    VG_TRY(record_doors(&request->work, answering));
    return record_expiries(&request->work);
}
