/* A scenario file: calls to make on a site, and what each should answer. docs/recordings.md gives the format.
 */
#pragma once

#include "common/message/message.h"

typedef enum {
    VG_CASE_ENROL,
    VG_CASE_VERIFY,
    VG_CASE_IDENTIFY
} vg_case_call;

/* One call. Text that the step leaves out is empty. */
typedef struct {
    const char *name;
    vg_case_call call;
    char *subject; /* for an identification, the one expected */
    char *device, *door, *sensor;
    bool replace;
    char **files;
    size_t n_files;
    char *outcome;   /* accept, reject or retry */
    PbReason reason; /* of a reject, if a certain one is expected */
} vg_case;

/* All of it lives in the arena. */
typedef struct {
    const char *name;
    vg_case **cases;
    size_t n_cases;
} vg_scenario;

/* Checks the whole file, and that every capture exists. */
VG_MUST_USE vg_status vg_scenario_read(vg_arena *arena, const char *path, vg_scenario *scenario);
