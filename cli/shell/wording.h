/* Putting values into what a command prints. Results live in the arena. */
#pragma once

#include "common/base/arena.h"

#include <stdint.h>

/* Text from users, made safe for a terminal: control characters are written as escapes. */
const char *vg_shown(vg_arena *arena, const char *text);

/* "1 palm", "2 palms". */
const char *vg_counted(vg_arena *arena, uint64_t count, const char *noun);
