/* What a subject's record may hold, and how two records differ. None of it needs the store. */
#pragma once

#include "common/message/message.h"

bool vg_badges_equal(const PbBadge *left, const PbBadge *right);
bool vg_record_has_badge(const PbSubject *record, const PbBadge *badge);

/* Checks the limits, brings names to NFC, and drops repeated groups and badges. */
VG_MUST_USE vg_status vg_subject_check(vg_arena *arena, PbSubject *record);
VG_MUST_USE vg_status vg_groups_check(vg_arena *arena, char ***groups, size_t *count);

bool vg_record_field_differs(vg_arena *arena, const PbSubject *before, const PbSubject *after,
                             const char *name);

/* The names of the fields that differ, separated by commas; empty if none does. */
const char *vg_subject_differences(vg_arena *arena, const PbSubject *before, const PbSubject *after);
