/* The result of anything that can fail. A status is a fault; a rejection or a retry is an ordinary value. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Numbered as gRPC numbers them, so a status crosses the wire unchanged. */
typedef enum {
    VG_OK = 0,
    VG_CANCELLED = 1,
    VG_UNKNOWN = 2,
    VG_INVALID_ARGUMENT = 3,
    VG_DEADLINE_EXCEEDED = 4,
    VG_NOT_FOUND = 5,
    VG_ALREADY_EXISTS = 6,
    VG_PERMISSION_DENIED = 7,
    VG_RESOURCE_EXHAUSTED = 8,
    VG_FAILED_PRECONDITION = 9,
    VG_ABORTED = 10,
    VG_OUT_OF_RANGE = 11,
    VG_UNIMPLEMENTED = 12,
    VG_INTERNAL = 13,
    VG_UNAVAILABLE = 14,
    VG_DATA_LOSS = 15,
    VG_UNAUTHENTICATED = 16,
} vg_code;

typedef struct {
    vg_code code;
    char message[380]; /* Valid UTF-8. Names the cause and, where there is one, the remedy. */
} vg_status;

#define VG_MUST_USE __attribute__((warn_unused_result))

/* Returns from the calling function if the expression fails. Cleanup attributes release what it holds. */
#define VG_TRY(expression)                                                                                   \
    do {                                                                                                     \
        vg_status tried = (expression);                                                                      \
        if (tried.code != VG_OK)                                                                             \
            return tried;                                                                                    \
    } while (0)

static inline vg_status vg_ok(void) {
    vg_status status;
    status.code = VG_OK;
    status.message[0] = '\0';
    return status;
}

void vg_status_format(vg_status *status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A failure with a printf-style message. A macro, so that the static analyser sees the code. */
#define vg_fail(failure, ...)                                                                                \
    __extension__({                                                                                          \
        vg_status failed;                                                                                    \
        vg_status_format(&failed, __VA_ARGS__);                                                              \
        failed.code = (failure);                                                                             \
        failed;                                                                                              \
    })

/* The same status with "where: " before its message. Success passes through. */
static inline vg_status vg_within(const char *where, vg_status status) {
    return status.code == VG_OK ? status : vg_fail(status.code, "%s: %s", where, status.message);
}

/* "INVALID_ARGUMENT" and so on. */
const char *vg_code_name(vg_code code);
