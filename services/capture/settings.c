#include "services/capture/settings.h"

#include <inttypes.h>

const char *vg_setting(GHashTable *settings, const char *key, const char *otherwise) {
    const char *text = g_hash_table_lookup(settings, key);
    return text ? text : otherwise;
}

vg_status vg_parse_whole(const char *key, const char *text, guint64 least, guint64 most, guint64 *number) {
    if (!g_ascii_string_to_unsigned(text, 10, least, most, number, NULL))
        return vg_fail(VG_INVALID_ARGUMENT, "%s: \"%s\" is not a whole number from %" PRIu64 " to %" PRIu64,
                       key, text, least, most);
    return vg_ok();
}

vg_status vg_setting_whole(GHashTable *settings, const char *key, int least, int most, int *value) {
    const char *text = g_hash_table_lookup(settings, key);
    guint64 number = (guint64)*value;
    if (text)
        VG_TRY(vg_parse_whole(key, text, (guint64)least, (guint64)most, &number));
    *value = (int)number;
    return vg_ok();
}

vg_status vg_setting_real(GHashTable *settings, const char *key, double least, double most, double *value) {
    const char *text = g_hash_table_lookup(settings, key);
    if (!text)
        return vg_ok();
    char *end;
    *value = g_ascii_strtod(text, &end);
    if (end == text || *end || !(*value >= least && *value <= most))
        return vg_fail(VG_INVALID_ARGUMENT, "%s: \"%s\" is not a number from %g to %g", key, text, least,
                       most);
    return vg_ok();
}

vg_status vg_setting_flag(GHashTable *settings, const char *key, bool *value) {
    const char *text = vg_setting(settings, key, *value ? "yes" : "no");
    *value = !g_ascii_strcasecmp(text, "yes");
    if (!*value && g_ascii_strcasecmp(text, "no") != 0)
        return vg_fail(VG_INVALID_ARGUMENT, "%s: \"%s\" is neither yes nor no", key, text);
    return vg_ok();
}
