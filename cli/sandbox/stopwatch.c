#include "cli/sandbox/stopwatch.h"

#include "cli/report/scores.h"

enum {
    FEWEST_CALLS = 5,
    MOST_CALLS = 300
};

vg_status vg_time_call(vg_client *client, const ProtobufCServiceDescriptor *service, void *request,
                       vg_code expected, double *milliseconds) {
    vg_exchange call;
    VG_TRY(vg_client_prepare(client, service, request, &call));
    double times[MOST_CALLS];
    size_t count = 0;
    for (gint64 first = g_get_monotonic_time();
         count < FEWEST_CALLS || (count < MOST_CALLS && vg_milliseconds_since(first) < 1000);) {
        g_autoptr(vg_arena) arena = vg_arena_new();
        gint64 started = g_get_monotonic_time();
        vg_status status = vg_exchange_one(arena, NULL, call, NULL);
        times[count++] = vg_milliseconds_since(started);
        if (status.code != expected)
            return status.code ? status
                               : vg_fail(VG_INTERNAL, "a call that should have been refused was not");
    }
    *milliseconds = vg_scores_percentile(vg_scores_sorted(times, count), 50);
    return vg_ok();
}
