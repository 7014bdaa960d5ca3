/* Checking where a command will write, so that it fails now and not after minutes of work. */
#pragma once

#include "common/base/status.h"

/* NULL passes. */
VG_MUST_USE vg_status vg_output_check(const char *path);

/* For what must not replace an earlier file: a backup, or keys. */
VG_MUST_USE vg_status vg_output_check_new(const char *path);
