#include "services/coordinator/state/names.h"

#include "common/pki/identity.h"

#include <inttypes.h>

char *vg_id_text(vg_arena *arena, int64_t id) {
    return id ? vg_arena_printf(arena, "%016" PRIx64, id) : "";
}

vg_status vg_id_parse(const char *what, const char *text, int64_t *id) {
    guint64 parsed = 0;
    if (*text && !g_ascii_string_to_unsigned(text, 16, 1, INT64_MAX, &parsed, NULL))
        return vg_fail(VG_INVALID_ARGUMENT, "\"%.40s\" is not %s", text, what);
    *id = (int64_t)parsed;
    return vg_ok();
}

vg_status vg_name_check(vg_arena *arena, const char *what, char **name) {
    char *normal = vg_arena_keep(arena, g_utf8_normalize(*name, -1, G_NORMALIZE_NFC), g_free);
    if (!normal || !*normal)
        return vg_fail(VG_INVALID_ARGUMENT, "%s is missing", what);
    if (g_utf8_strlen(normal, -1) > VG_NAME_MAX_CHARACTERS)
        return vg_fail(VG_INVALID_ARGUMENT, "%s is longer than %d characters: shorten it", what,
                       VG_NAME_MAX_CHARACTERS);
    *name = normal;
    return vg_ok();
}
