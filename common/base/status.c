#include "common/base/status.h"

#include <stdarg.h>
#include <stdio.h>

void vg_status_format(vg_status *status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(status->message, sizeof status->message, format, arguments);
    va_end(arguments);
    /* A file name may hold any bytes, and truncation may split a character. */
    const char *bad;
    while (!g_utf8_validate(status->message, -1, &bad))
        status->message[bad - status->message] = '?';
}

const char *vg_code_name(vg_code code) {
    static const char *const names[] = {
        "OK",        "CANCELLED",      "UNKNOWN",           "INVALID_ARGUMENT",   "DEADLINE_EXCEEDED",
        "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION",
        "ABORTED",   "OUT_OF_RANGE",   "UNIMPLEMENTED",     "INTERNAL",           "UNAVAILABLE",
        "DATA_LOSS", "UNAUTHENTICATED"};
    return (size_t)code < G_N_ELEMENTS(names) ? names[code] : "UNKNOWN";
}
