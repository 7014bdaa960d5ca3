#include "cli/shell/progress.h"

#include "common/base/ticker.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void report_progress(G_GNUC_UNUSED void *context, const char *stage, size_t done, size_t total) {
    enum {
        BAR_WIDTH = 30
    };
    static char last_stage[80];
    static gint64 last_time;
    bool terminal = isatty(STDERR_FILENO), finished = done >= total;
    gint64 now = g_get_monotonic_time(), pause = terminal ? G_USEC_PER_SEC / 10 : 5 * G_USEC_PER_SEC;
    if (!strncmp(stage, last_stage, sizeof last_stage - 1) && !finished && now - last_time < pause)
        return;
    g_strlcpy(last_stage, stage, sizeof last_stage);
    last_time = now;
    if (!terminal) {
        fprintf(stderr, "%s: %zu of %zu\n", stage, done, total);
        return;
    }
    g_autofree char *bar = g_strnfill(finished ? BAR_WIDTH : BAR_WIDTH * done / total, '#');
    fprintf(stderr, "\r\033[K[%-*s] %s: %zu of %zu%s", BAR_WIDTH, bar, stage, done, total,
            finished ? "\n" : "");
}

const vg_progress *vg_cli_progress(void) {
    static const vg_progress progress = {report_progress, NULL};
    return &progress;
}

struct vg_waiting {
    const char *stage;
    gint64 started, next_report;
    atomic_uint_fast64_t bytes;
    bool line_is_open;
    vg_ticker *ticker;
};

static bool report_wait(void *context) {
    vg_waiting *waiting = context;
    gint64 now = g_get_monotonic_time();
    if (now < waiting->next_report)
        return false;
    bool terminal = waiting->line_is_open = isatty(STDERR_FILENO);
    waiting->next_report = terminal ? now : now + 5 * G_TIME_SPAN_SECOND;
    g_autofree char *size = waiting->bytes ? g_format_size(waiting->bytes) : NULL;
    fprintf(stderr, "%s%s: %s%s%d s so far%s", terminal ? "\r\033[K" : "", waiting->stage, size ? size : "",
            size ? " in " : "", (int)((now - waiting->started) / G_TIME_SPAN_SECOND), terminal ? "" : "\n");
    return false;
}

vg_waiting *vg_waiting_start(const char *stage) {
    enum {
        TICK_MS = 250
    };
    vg_waiting *waiting = g_new(vg_waiting, 1);
    gint64 now = g_get_monotonic_time();
    *waiting = (vg_waiting){stage, now, now + 2 * G_TIME_SPAN_SECOND};
    waiting->ticker = vg_ticker_start("progress", TICK_MS, report_wait, waiting);
    return waiting;
}

void vg_waiting_show_bytes(vg_waiting *waiting, uint64_t bytes) {
    waiting->bytes = bytes;
}

void vg_waiting_end(vg_waiting *waiting) {
    vg_ticker_stop(waiting->ticker);
    if (waiting->line_is_open)
        fputs("\r\033[K", stderr);
    g_free(waiting);
}
