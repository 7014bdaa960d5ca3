#include "cli/palm_set/palm_set.h"

#include "common/base/file.h"
#include "common/image/codec.h"

typedef struct {
    vg_palm_set *set;
    GHashTable *numbers; /* a palm's name to its index */
} listing;

static void clear_image(void *image) {
    g_free(((vg_set_image *)image)->path);
}

void vg_palm_set_clear(vg_palm_set *set) {
    g_clear_pointer(&set->names, g_ptr_array_unref);
    g_clear_pointer(&set->images, g_array_unref);
}

static void add_image(listing *list, const char *path, const char *name, bool enrol) {
    void *number;
    if (!g_hash_table_lookup_extended(list->numbers, name, NULL, &number)) {
        char *kept = g_strdup(name);
        number = GUINT_TO_POINTER(list->set->names->len);
        g_ptr_array_add(list->set->names, kept);
        g_hash_table_insert(list->numbers, kept, number);
    }
    vg_set_image image = {g_strdup(path), GPOINTER_TO_UINT(number), enrol};
    g_array_append_val(list->set->images, image);
}

static vg_status add_palm_folders(listing *list, const char *parent, bool enrol) {
    g_autoptr(GPtrArray) folders = NULL;
    VG_TRY(vg_folder_list(parent, G_FILE_TEST_IS_DIR, &folders));
    for (guint i = 0; i < folders->len; i++) {
        g_autoptr(GPtrArray) paths = NULL;
        VG_TRY(vg_image_list(folders->pdata[i], &paths));
        g_autofree char *name = g_path_get_basename(folders->pdata[i]);
        for (guint j = 0; j < paths->len; j++)
            add_image(list, paths->pdata[j], name, enrol);
    }
    return vg_ok();
}

static vg_status add_flat_folder(listing *list, const char *folder, const char *pattern) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, &error);
    if (!regex)
        return vg_fail(VG_INVALID_ARGUMENT, "--pattern is not a regular expression: %s", error->message);
    g_autoptr(GPtrArray) paths = NULL;
    VG_TRY(vg_image_list(folder, &paths));
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *file = g_path_get_basename(paths->pdata[i]);
        g_autoptr(GMatchInfo) match = NULL;
        /* A name that does not match is passed over, so that a pattern can also pick one wavelength. */
        if (!g_regex_match(regex, file, 0, &match))
            continue;
        g_autofree char *name = g_match_info_fetch(match, g_regex_get_capture_count(regex) > 0);
        if (name && *name)
            add_image(list, paths->pdata[i], name, false);
    }
    return vg_ok();
}

static int enrolled_first(const void *a, const void *b) {
    return ((const vg_set_image *)b)->enrol - ((const vg_set_image *)a)->enrol;
}

static void enrol_earlier_halves(vg_palm_set *set) {
    g_autofree int *waiting = g_new0(int, set->names->len);
    for (guint i = 0; i < set->images->len; i++)
        waiting[vg_palm_set_image(set, i)->palm]++;
    for (guint i = 0; i < set->images->len; i++) {
        vg_set_image *image = &g_array_index(set->images, vg_set_image, i);
        image->enrol = waiting[image->palm] > 0;
        waiting[image->palm] -= 2;
    }
    g_array_sort(set->images, enrolled_first);
}

vg_status vg_palm_set_list(const char *folder, const char *pattern, vg_palm_set *set) {
    *set = (vg_palm_set){g_ptr_array_new_with_free_func(g_free),
                         g_array_new(false, false, sizeof(vg_set_image))};
    g_array_set_clear_func(set->images, clear_image);
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    listing list = {set, numbers};
    g_autofree char *manifest = g_build_filename(folder, "recording.json", NULL);
    g_autofree char *live = g_build_filename(folder, "live", NULL);
    if (g_file_test(manifest, G_FILE_TEST_IS_REGULAR))
        folder = live;
    g_autofree char *enrol = g_build_filename(folder, "enrol", NULL);
    g_autofree char *probe = g_build_filename(folder, "probe", NULL);
    if (!pattern && g_file_test(enrol, G_FILE_TEST_IS_DIR)) {
        VG_TRY(add_palm_folders(&list, enrol, true));
        if (g_file_test(probe, G_FILE_TEST_IS_DIR))
            VG_TRY(add_palm_folders(&list, probe, false));
    } else {
        VG_TRY(pattern ? add_flat_folder(&list, folder, pattern) : add_palm_folders(&list, folder, false));
        enrol_earlier_halves(set);
    }
    if (set->images->len > 0)
        return vg_ok();
    if (pattern)
        return vg_fail(
            VG_INVALID_ARGUMENT,
            "%s: no image's name matches the pattern %s; for 001_l_940_01.jpg it is '^(\\d+_[lr])'", folder,
            pattern);
    return vg_fail(
        VG_INVALID_ARGUMENT,
        "%s holds no palms: expected enrol/PALM/ and probe/PALM/, a folder for each palm, or images "
        "and a --pattern",
        folder);
}
