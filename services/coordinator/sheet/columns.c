#include "services/coordinator/sheet/columns.h"

const char *const vg_column_names[] = {"name",         "display_name", "badges",    "groups",
                                       "valid_from",   "valid_until",  "suspended", "consent_time",
                                       "consent_note", "erase_after",  NULL};

vg_column *vg_column_named(const char *heading) {
    static const char *const ALIASES[][2] = {{"subject", "name"}, {"badge", "badges"}, {"group", "groups"}};
    g_autofree char *small = g_strdelimit(g_strstrip(g_ascii_strdown(heading, -1)), " -", '_');
    const char *name = small;
    for (size_t i = 0; i < G_N_ELEMENTS(ALIASES); i++)
        name = strcmp(name, ALIASES[i][0]) ? name : ALIASES[i][1];
    return g_strv_contains(vg_column_names, name)
               ? protobuf_c_message_descriptor_get_field_by_name(&PbSubject_type, name)
               : NULL;
}

int vg_rate_subject_header(const vg_sheet_row *row) {
    int known = 0;
    bool has_name = false;
    for (size_t i = 0; i < row->n_cells; i++) {
        vg_column *column = vg_column_named(row->cells[i]);
        known += column != NULL;
        has_name |= column && !strcmp(column->name, "name");
    }
    return has_name ? known : 0;
}

static vg_status parse_badges(vg_arena *arena, const char *text, PbSubject *subject) {
    if (strchr(text, ',') &&
        g_regex_match_simple("(^|[|; ])\\d{1,3}(,\\d{3})+($|[|; ])", text, G_REGEX_RAW, 0))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "\"%.60s\" could be one number or several: leave the commas out, or separate with |",
                       text);
    char **items = vg_split_list(arena, text, &subject->n_badges);
    subject->badges = vg_arena_array(arena, PbBadge *, subject->n_badges);
    for (size_t i = 0; i < subject->n_badges; i++)
        VG_TRY(vg_parse_badge(arena, items[i], &subject->badges[i]));
    return vg_ok();
}

vg_status vg_column_parse(vg_arena *arena, vg_column *column, const char *text, vg_date_style style,
                          PbSubject *subject) {
    void *member = (char *)subject + column->offset;
    if (member == &subject->badges)
        return vg_within(column->name, parse_badges(arena, text, subject));
    if (member == &subject->suspended)
        return vg_within(column->name, vg_parse_flag(text, member));
    if (column->descriptor == &PbTimestamp_type)
        return vg_within(column->name,
                         vg_parse_time(arena, text, style,
                                       member == &subject->valid_until || member == &subject->erase_after,
                                       member));
    if (member == &subject->groups)
        subject->groups = vg_split_list(arena, text, &subject->n_groups);
    else
        *(const char **)member = text;
    return vg_ok();
}

const char *vg_column_text(vg_arena *arena, vg_column *column, const PbSubject *subject) {
    size_t count;
    const void *value = vg_field_values(&subject->base, column, &count);
    if (value == &subject->suspended)
        return subject->suspended ? "yes" : "no";
    if (column->descriptor == &PbTimestamp_type)
        return count ? vg_timestamp_text(arena, *(PbTimestamp *const *)value) : "";
    if (column->label != PROTOBUF_C_LABEL_REPEATED)
        return *(char *const *)value;
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        vg_append_list_item(list, column->type == PROTOBUF_C_TYPE_STRING
                                      ? subject->groups[i]
                                      : vg_badge_text(arena, subject->badges[i]));
    return vg_arena_text(arena, list->str);
}
