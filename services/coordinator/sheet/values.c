#include "services/coordinator/sheet/values.h"

static int group_number(const GMatchInfo *match, int group) {
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits ? (int)strtol(digits, NULL, 10) : 0;
}

static char group_letter(const GMatchInfo *match, int group) {
    g_autofree char *text = g_match_info_fetch(match, group);
    return text ? g_ascii_tolower(*text) : '\0';
}

enum {
    FIRST = 1,
    MARK,
    SECOND,
    THIRD,
    HOUR,
    MINUTE,
    SECONDS,
    HALF_OF_DAY
};

static const GRegex *date_pattern(void) {
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern, g_regex_new("^(\\d{1,4})([-/. ])(\\d\\d?|[a-z]{3,9})\\2(\\d{1,4})(?:[ "
                                                "T,]+(\\d\\d?):(\\d\\d)(?::(\\d\\d))? *([ap]m)?)?\\z",
                                                G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
    return pattern;
}

/* From 1, for an English name or its start; otherwise 0. */
static int month_named(const GMatchInfo *match) {
    static const char *const NAMES[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    g_autofree char *name = g_match_info_fetch(match, SECOND);
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        if (!g_ascii_strncasecmp(name, NAMES[i], strlen(name)))
            return (int)i + 1;
    return 0;
}

static vg_status local_time(const GMatchInfo *match, vg_date_style style, bool end_of_day, GDateTime **time) {
    int year = group_number(match, FIRST), month = group_number(match, SECOND),
        day = group_number(match, THIRD);
    if (g_ascii_isalpha(group_letter(match, SECOND))) {
        month = month_named(match);
        style.order = PB_DATE_ORDER_DAY_FIRST;
    }
    if (year < 1000) {
        if (day < 1000)
            return vg_fail(VG_INVALID_ARGUMENT, "needs a year of four digits");
        int first = year, second = month;
        year = day;
        bool day_first = style.order ? style.order == PB_DATE_ORDER_DAY_FIRST
                                     : first > 12 || group_letter(match, MARK) == '.';
        if (!style.order && !day_first && second <= 12 && first != second)
            return vg_fail(VG_INVALID_ARGUMENT,
                           "could be day first or month first: give the date order, or write YYYY-MM-DD");
        day = day_first ? first : second;
        month = day_first ? second : first;
    }
    int hour = group_number(match, HOUR);
    char half = group_letter(match, HALF_OF_DAY);
    if (half && hour <= 12)
        hour = hour % 12 + (half == 'p' ? 12 : 0);
    g_autoptr(GDateTime) stated = g_date_time_new(style.zone, year, month, day, hour,
                                                  group_number(match, MINUTE), group_number(match, SECONDS));
    if (stated) {
        /* Personnel systems write 9999-12-31 for "no end", and that day has no next. */
        bool through_day = end_of_day && !group_letter(match, HOUR) && year < 9999;
        *time = g_date_time_add_days(stated, through_day);
    }
    return vg_ok();
}

vg_status vg_parse_time(vg_arena *arena, const char *text, vg_date_style style, bool end_of_day,
                        PbTimestamp **time) {
    *time = NULL;
    if (!*text)
        return vg_ok();
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GDateTime) stated = NULL;
    vg_status status = vg_ok();
    if (g_regex_match(date_pattern(), text, 0, &match))
        status = local_time(match, style, end_of_day, &stated);
    else
        stated = g_date_time_new_from_iso8601(text, style.zone);
    g_autoptr(GDateTime) utc = stated ? g_date_time_to_utc(stated) : NULL;
    if (!utc)
        return vg_fail(VG_INVALID_ARGUMENT, "\"%.60s\" %s", text,
                       status.code ? status.message : "is not a date such as 2027-01-31 or 2027-01-31 18:00");
    *time =
        vg_timestamp_new(arena, g_date_time_to_unix(utc) * G_USEC_PER_SEC + g_date_time_get_microsecond(utc));
    return vg_ok();
}

vg_status vg_parse_badge(vg_arena *arena, const char *text, PbBadge **parsed) {
    g_auto(GStrv) parts = g_strsplit(text, ":", 4);
    guint count = g_strv_length(parts);
    guint64 number, facility = 0;
    if (count < 1 || count > 3 ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[count - 1]), 10, 0, UINT64_MAX, &number, NULL) ||
        (count > 1 &&
         !g_ascii_string_to_unsigned(g_strstrip(parts[count - 2]), 10, 0, UINT32_MAX, &facility, NULL)))
        return vg_fail(
            VG_INVALID_ARGUMENT,
            "\"%.60s\" is not a badge: write NUMBER, FACILITY:NUMBER or FORMAT:FACILITY:NUMBER%s", text,
            strstr(text, "E+") ? ", and format the column as text, since the spreadsheet has rounded it"
                               : "");
    PbBadge *badge = *parsed = vg_new(arena, PbBadge);
    *badge =
        (PbBadge){badge->base, count == 3 ? vg_arena_text(arena, parts[0]) : "", (uint32_t)facility, number};
    return vg_ok();
}

/* The long form wherever there is a facility code: a spreadsheet would take 12:34 for a time of day. */
char *vg_badge_text(vg_arena *arena, const PbBadge *badge) {
    if (!*badge->format && !badge->facility_code)
        return vg_arena_printf(arena, "%" G_GUINT64_FORMAT, badge->number);
    return vg_arena_printf(arena, "%s:%u:%" G_GUINT64_FORMAT, badge->format, badge->facility_code,
                           badge->number);
}

vg_status vg_parse_flag(const char *text, protobuf_c_boolean *flag) {
    g_autofree char *word = g_ascii_strdown(text, -1);
    *flag = g_strv_contains((const char *[]){"yes", "y", "true", "1", "x", NULL}, word);
    if (!*flag && !g_strv_contains((const char *[]){"no", "n", "false", "0", "", NULL}, word))
        return vg_fail(VG_INVALID_ARGUMENT, "\"%.60s\" is neither yes nor no", text);
    return vg_ok();
}

static const char SEPARATORS[] = "|;,\r\n", ESCAPED[] = "|;,\r\n\\ ";

char **vg_split_list(vg_arena *arena, const char *text, size_t *count) {
    struct {
        size_t n_items;
        char **items;
    } list = {0};
    char *item = vg_arena_alloc(arena, strlen(text) + 1, 1);
    while (*text) {
        text += strspn(text, " ");
        size_t length = 0, kept = 0;
        for (; *text && !strchr(SEPARATORS, *text); text++) {
            bool escaped = text[0] == '\\' && text[1] && strchr(ESCAPED, text[1]);
            text += escaped;
            item[length++] = *text;
            kept = escaped || *text != ' ' ? length : kept;
        }
        text += *text != '\0';
        if (kept)
            vg_append(arena, &list, items, vg_arena_copy(arena, item, kept));
    }
    *count = list.n_items;
    return list.items;
}

void vg_append_list_item(GString *list, const char *item) {
    if (list->len)
        g_string_append_c(list, '|');
    for (const char *at = item; *at; at++) {
        if (strchr(ESCAPED, *at) && (*at != ' ' || at == item || !at[1]))
            g_string_append_c(list, '\\');
        g_string_append_c(list, *at);
    }
}
