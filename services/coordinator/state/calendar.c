#include "services/coordinator/state/calendar.h"

#include "common/base/lock.h"

#include <string.h>

enum {
    DAYS = 7,
    MINUTES_A_DAY = 24 * 60
};

vg_status vg_time_zone(const char *name, GTimeZone **zone) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *zones;
    VG_HOLD(&lock);
    if (!zones)
        zones = g_hash_table_new(g_str_hash, g_str_equal);
    name = *name ? name : "UTC";
    if ((*zone = g_hash_table_lookup(zones, name)))
        return vg_ok();
    /* GLib would also take a path, and POSIX rules such as "UTC+2", which means two hours behind. */
    g_autofree char *path = g_build_filename("/usr/share/zoneinfo", name, NULL);
    if (!g_regex_match_simple("^[A-Z][\\w+-]*(/[\\w+-]+)*\\z", name, G_REGEX_RAW, 0) ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR) || !(*zone = g_time_zone_new_identifier(name)))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "\"%s\" is not a time zone: give an IANA name such as Europe/Berlin", name);
    g_hash_table_insert(zones, g_strdup(name), *zone);
    return vg_ok();
}

/* Each reader moves *text past what it read, and returns -1 if there is no such thing there. */
static int read_day(const char **text) {
    static const char *const NAMES[DAYS] = {"monday", "tuesday",  "wednesday", "thursday",
                                            "friday", "saturday", "sunday"};
    *text += strspn(*text, " ");
    size_t length = 0;
    while (g_ascii_isalpha((*text)[length]))
        length++;
    for (int day = 0; day < DAYS; day++)
        if (length >= 3 && !g_ascii_strncasecmp(*text, NAMES[day], length)) {
            *text += length;
            return day;
        }
    return -1;
}

static bool skip(const char **text, char mark) {
    *text += strspn(*text, " ");
    if (**text != mark)
        return false;
    *text += mark != '\0';
    return true;
}

static int read_days(const char **text) {
    int days = 0;
    do {
        int first = read_day(text), last = skip(text, '-') ? read_day(text) : first;
        if (first < 0 || last < 0)
            return -1;
        for (int step = 0; step <= (last - first + DAYS) % DAYS; step++)
            days |= 1 << (first + step) % DAYS;
    } while (skip(text, ','));
    return days;
}

static int read_minute(const char **text) {
    *text += strspn(*text, " ");
    const char *at = *text;
    size_t digits = strspn(at, "0123456789");
    if (digits < 1 || digits > 2 || at[digits] != ':' || strspn(at + digits + 1, "0123456789") != 2)
        return -1;
    *text += digits + 3;
    int minutes = (int)strtol(at + digits + 1, NULL, 10), total = (int)strtol(at, NULL, 10) * 60 + minutes;
    return minutes < 60 && total <= MINUTES_A_DAY ? total : -1;
}

vg_status vg_schedule_covers(char *const *windows, size_t count, const char *zone_name, int64_t time_us,
                             bool *covered) {
    GTimeZone *zone;
    VG_TRY(vg_time_zone(zone_name, &zone));
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time_us / G_USEC_PER_SEC);
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
    int today = g_date_time_get_day_of_week(local) - 1, yesterday = (today + DAYS - 1) % DAYS;
    int minute = g_date_time_get_hour(local) * 60 + g_date_time_get_minute(local);
    *covered = false;
    for (size_t i = 0; i < count; i++) {
        const char *text = windows[i];
        int days = read_days(&text), start = read_minute(&text),
            end = skip(&text, '-') ? read_minute(&text) : -1;
        if (days < 0 || start < 0 || end < 0 || start == end || start == MINUTES_A_DAY || !skip(&text, '\0'))
            return vg_fail(VG_INVALID_ARGUMENT,
                           "\"%s\" is not a schedule window such as \"mon-fri 08:00-18:00\"", windows[i]);
        *covered |= days & 1 << today && minute >= start && (minute < end || end < start);
        *covered |= days & 1 << yesterday && end < start && minute < end;
    }
    return vg_ok();
}
