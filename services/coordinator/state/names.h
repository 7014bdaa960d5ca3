/* Names and ids, as callers write them. */
#pragma once

#include "common/base/arena.h"
#include "common/base/status.h"

#include <stdint.h>

char *vg_id_text(vg_arena *arena, int64_t id);
VG_MUST_USE vg_status vg_id_parse(const char *what, const char *text, int64_t *id);

/* Brings a name to NFC in place, having checked its length. `what` is for the message: "a door's name". */
VG_MUST_USE vg_status vg_name_check(vg_arena *arena, const char *what, char **name);
