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
