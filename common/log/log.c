#include "common/log/log.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>

static const char *service_name;

void vg_log_start(const char *service) {
    service_name = service;
}

void vg_log(vg_log_level level, const char *format, ...) {
    static const char *const LEVELS[] = {"info", "warning", "error"};
    if (!service_name)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    json_auto_t *entry = json_pack("{ss ss ss ss}", "time", time, "level", LEVELS[level], "service",
                                   service_name, "message", valid);
    g_autofree char *json = json_dumps(entry, JSON_COMPACT);
    /* One write, so that lines of processes that share stderr stay whole. */
    g_autofree char *line = g_strconcat(json, "\n", NULL);
    fputs(line, stderr);
}
