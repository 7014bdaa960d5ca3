#include "common/log/log.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>

static const char *service_name;
static _Thread_local const char *current_request;

void vg_log_start(const char *service) {
    service_name = service;
}

void vg_log_set_request(const char *request_id) {
    current_request = request_id;
}

/* Takes `details`, which may be NULL. */
static void write_entry(vg_log_level level, const char *request_id, const char *message, json_t *details) {
    static const char *const LEVELS[] = {"info", "warning", "error"};
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    json_auto_t *entry = json_pack("{ss ss ss ss* ss}", "time", time, "level", LEVELS[level], "service",
                                   service_name, "request_id", request_id, "message", valid);
    if (details)
        json_object_update_new(entry, details);
    g_autofree char *json = json_dumps(entry, JSON_COMPACT | JSON_REAL_PRECISION(6));
    /* One write, so that lines of processes that share stderr stay whole. */
    g_autofree char *line = g_strconcat(json, "\n", NULL);
    fputs(line, stderr);
}

void vg_log(vg_log_level level, const char *format, ...) {
    if (!service_name)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    write_entry(level, current_request, message, NULL);
}

void vg_log_call(const vg_logged_call *call) {
    if (service_name)
        write_entry(call->fault ? VG_LOG_ERROR : VG_LOG_INFO, call->request_id,
                    call->fault ? call->fault : "answered",
                    json_pack("{ss ss ss sf}", "span_id", call->span_id, "method", call->method, "code",
                              call->code, "ms", call->seconds * 1000));
}
