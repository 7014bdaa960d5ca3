/* A service's log: one JSON object a line, on stderr. No image, template, key or subject's name goes into it.
 */
#pragma once

#include <glib.h>

typedef enum {
    VG_LOG_INFO,
    VG_LOG_WARNING,
    VG_LOG_ERROR
} vg_log_level;

/* Until this is called, before any thread starts, nothing is logged: commands report in their own way. */
void vg_log_start(const char *service);

void vg_log(vg_log_level level, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Names the request in this thread's lines, until it is set to NULL. The text is not copied. */
void vg_log_set_request(const char *request_id);

typedef struct {
    const char *request_id, *span_id, *method, *code;
    const char *fault; /* the message, if the service is to blame; other messages may quote a name */
    double seconds;
} vg_logged_call;

void vg_log_call(const vg_logged_call *call);
