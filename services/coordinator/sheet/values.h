/* Times, badges and lists as people write them, in a spreadsheet or on the command line. */
#pragma once

#include "common/message/message.h"

typedef struct {
    GTimeZone *zone; /* of times that name none */
    PbDateOrder order;
} vg_date_style;

/* ISO 8601, 2027/01/31, 31.01.2027, 31 Jan 2027, or 31/01/2027 in either order; each with or without a time
 * of day. A date alone is its start, or under `end_of_day` the start of the next. Empty text gives NULL. */
VG_MUST_USE vg_status vg_parse_time(vg_arena *arena, const char *text, vg_date_style style, bool end_of_day,
                                    PbTimestamp **time);

/* NUMBER, FACILITY:NUMBER or FORMAT:FACILITY:NUMBER. */
VG_MUST_USE vg_status vg_parse_badge(vg_arena *arena, const char *text, PbBadge **badge);
char *vg_badge_text(vg_arena *arena, const PbBadge *badge);

/* yes, no, true, false, 1, 0 and their like; empty text is false. */
VG_MUST_USE vg_status vg_parse_flag(const char *text, protobuf_c_boolean *flag);

/* Items are separated by | ; or a comma, and a backslash makes the next of those, or a space, part of one. */
char **vg_split_list(vg_arena *arena, const char *text, size_t *count);
void vg_append_list_item(GString *list, const char *item);
