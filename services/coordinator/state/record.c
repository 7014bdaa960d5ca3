#include "services/coordinator/state/record.h"

#include "services/coordinator/state/names.h"

enum {
    MOST_BADGES = 16,
    MOST_GROUPS = 64,
    MOST_NOTE_BYTES = 1024
};

bool vg_badges_equal(const PbBadge *left, const PbBadge *right) {
    return left->number == right->number && left->facility_code == right->facility_code &&
           !strcmp(left->format, right->format);
}

bool vg_record_has_badge(const PbSubject *record, const PbBadge *badge) {
    for (size_t i = 0; i < record->n_badges; i++)
        if (vg_badges_equal(record->badges[i], badge))
            return true;
    return false;
}

vg_status vg_groups_check(vg_arena *arena, char ***groups, size_t *count) {
    if (*count > MOST_GROUPS)
        return vg_fail(VG_INVALID_ARGUMENT, "there are %zu groups, and the limit is %d: leave some out",
                       *count, MOST_GROUPS);
    char **distinct = vg_arena_array(arena, char *, *count + 1);
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        char *group = (*groups)[i];
        VG_TRY(vg_name_check(arena, "a group's name", &group));
        if (!g_strv_contains((const char *const *)distinct, group))
            distinct[kept++] = group;
    }
    *groups = distinct;
    *count = kept;
    return vg_ok();
}

vg_status vg_subject_check(vg_arena *arena, PbSubject *record) {
    VG_TRY(vg_name_check(arena, "the subject's name", &record->name));
    VG_TRY(vg_groups_check(arena, &record->groups, &record->n_groups));
    if (strlen(record->display_name) > MOST_NOTE_BYTES || strlen(record->consent_note) > MOST_NOTE_BYTES)
        return vg_fail(VG_INVALID_ARGUMENT, "display_name and consent_note may have %d bytes each",
                       MOST_NOTE_BYTES);
    if (record->n_badges > MOST_BADGES)
        return vg_fail(VG_INVALID_ARGUMENT, "there are %zu badges, and the limit is %d: leave some out",
                       record->n_badges, MOST_BADGES);
    if (record->valid_from && record->valid_until &&
        vg_timestamp_us(record->valid_from) >= vg_timestamp_us(record->valid_until))
        return vg_fail(VG_INVALID_ARGUMENT, "valid_until is not after valid_from: correct one of them");
    /* A zeroed timestamp is an easy slip in a client, and here it would erase someone. */
    if (record->erase_after && vg_timestamp_us(record->erase_after) <= 0)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "erase_after is not after 1970: leave it unset to keep the subject");
    PbBadge **given = record->badges;
    size_t count = record->n_badges;
    record->n_badges = 0;
    for (size_t i = 0; i < count; i++) {
        if (strlen(given[i]->format) > 64 || strchr(given[i]->format, ':'))
            return vg_fail(VG_INVALID_ARGUMENT, "a badge's format has at most 64 bytes, and no colon");
        if (!vg_record_has_badge(record, given[i]))
            vg_append(arena, record, badges, given[i]);
    }
    record->id = "";
    record->n_palms = 0;
    return vg_ok();
}

bool vg_record_field_differs(vg_arena *arena, const PbSubject *before, const PbSubject *after,
                             const char *name) {
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(&PbSubject_type, name);
    PbSubject *left = vg_new(arena, PbSubject), *right = vg_new(arena, PbSubject);
    vg_field_copy(left, before, field);
    vg_field_copy(right, after, field);
    return !vg_span_equal(vg_message_pack(arena, left), vg_message_pack(arena, right));
}

const char *vg_subject_differences(vg_arena *arena, const PbSubject *before, const PbSubject *after) {
    const char *names = "";
    for (unsigned i = 0; i < PbSubject_type.n_fields; i++) {
        const char *name = PbSubject_type.fields[i].name;
        if (strcmp(name, "id") != 0 && vg_record_field_differs(arena, before, after, name))
            names = vg_arena_printf(arena, "%s%s%s", names, *names ? ", " : "", name);
    }
    return names;
}
