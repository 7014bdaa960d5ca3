#include "cli/liveness/recordings.h"

#include "cli/palm_set/palm_set.h"
#include "common/base/file.h"
#include "common/image/codec.h"

#include <string.h>

enum {
    DEEPEST = 8, /* also ends a loop of links */
    ENOUGH_GROUPS = 3,
};

static const char *last_name(const char *path) {
    return strrchr(path, '/') + 1;
}

static vg_status walk(const char *folder, const char *prefix, int depth, GPtrArray *paths) {
    if (depth > DEEPEST)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "folders are nested more than %d deep, or a link loops: %s; flatten it", DEEPEST,
                       folder);
    g_autoptr(GPtrArray) files = NULL, folders = NULL;
    VG_TRY(vg_image_list(folder, &files));
    VG_TRY(vg_folder_list(folder, G_FILE_TEST_IS_DIR, &folders));
    for (guint i = 0; i < files->len; i++)
        g_ptr_array_add(paths, g_strconcat(prefix, last_name(files->pdata[i]), NULL));
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *below = g_strconcat(prefix, last_name(folders->pdata[i]), "/", NULL);
        VG_TRY(walk(folders->pdata[i], below, depth + 1, paths));
    }
    return vg_ok();
}

vg_status vg_images_below(const char *folder, GPtrArray **paths) {
    *paths = g_ptr_array_new_with_free_func(g_free);
    return walk(folder, "", 0, *paths);
}

/* "012l" and "012r" are one person's hands. One of `separators` may stand before the side. */
static char *person_of(const char *palm, const char *separators) {
    size_t length = strlen(palm), end = length;
    if (end > 1 && strchr("lrLR", palm[end - 1]))
        end -= 1 + (end > 2 && strchr(separators, palm[end - 2]));
    return g_strndup(palm, end && g_ascii_isdigit(palm[end - 1]) ? end : length);
}

/* The name of the folder at that depth or, at depth DEEPEST, the file's name up to its first underscore. The
 * two hands of one person, 012l and 012r, are one group. Without such a name the file is a group of its own.
 */
static char *group_name(const char *path, int depth) {
    g_auto(GStrv) parts = g_strsplit(path, "/", 0);
    int last = (int)g_strv_length(parts) - 1;
    const char *name = parts[MIN(depth, last)];
    if (depth == DEEPEST && strchr(name, '_'))
        return g_strndup(name, strcspn(name, "_"));
    if (depth >= last)
        return g_strconcat("/", path, NULL);
    return person_of(name, "");
}

/* People are named by the shallowest folders that tell several apart, or failing that by the files' names. */
static int group_depth(const GPtrArray *paths) {
    int best = DEEPEST;
    guint most = 0;
    for (int depth = 0; depth <= DEEPEST && most < ENOUGH_GROUPS; depth++) {
        g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (guint i = 0; i < paths->len; i++) {
            g_autofree char *name = group_name(paths->pdata[i], depth);
            if (*name != '/')
                g_hash_table_add(names, g_steal_pointer(&name));
        }
        if (g_hash_table_size(names) > MAX(most, 1)) {
            most = g_hash_table_size(names);
            best = depth;
        }
    }
    return best;
}

/* "Wood Glue", "WoodGlue" and "wood_glue" are one material. */
static const char *kind_named(const char *name, size_t length) {
    g_autofree char *valid = g_utf8_make_valid(name, (gssize)length), *lower = g_utf8_strdown(valid, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, " _-", 0);
    g_autofree char *joined = g_strjoinv("", words);
    return g_intern_string(joined);
}

typedef struct {
    vg_recordings *recordings;
    GPtrArray *group_names; /* of each file */
    GPtrArray *wanted;      /* kinds; empty for all */
} listing;

static vg_status add_class(listing *work, const char *folder, bool live) {
    g_autoptr(GPtrArray) paths = NULL, within_kind = g_ptr_array_new();
    VG_TRY(vg_images_below(folder, &paths));
    work->recordings->has_attacks |= !live && paths->len;
    for (guint i = 0; i < paths->len; i++) {
        char *path = paths->pdata[i], *slash = live ? NULL : strchr(path, '/');
        const char *kind = live    ? NULL
                           : slash ? kind_named(path, (size_t)(slash - path))
                                   : g_intern_static_string("unnamed");
        if (kind && work->wanted->len && !g_ptr_array_find(work->wanted, kind, NULL))
            continue;
        g_autofree char *mark =
            g_strdup_printf("%s/%.*s/" VG_SIMULATED_MARK, folder, slash ? (int)(slash - path) : 0, path);
        vg_recording file = {g_build_filename(folder, path, NULL), kind,
                             kind && g_file_test(mark, G_FILE_TEST_EXISTS)};
        g_array_append_val(work->recordings->files, file);
        g_ptr_array_add(within_kind, slash ? slash + 1 : path);
    }
    int depth = group_depth(within_kind);
    for (guint i = 0; i < within_kind->len; i++)
        g_ptr_array_add(work->group_names, group_name(within_kind->pdata[i], depth));
    return vg_ok();
}

static vg_status add_flat_folder(listing *work, const char *folder, const char *pattern) {
    g_auto(vg_palm_set) set = {0};
    VG_TRY(vg_palm_set_list(folder, pattern, &set));
    for (guint i = 0; i < set.images->len; i++) {
        const vg_set_image *image = vg_palm_set_image(&set, i);
        vg_recording file = {g_strdup(image->path)};
        g_array_append_val(work->recordings->files, file);
        g_ptr_array_add(work->group_names, person_of(set.names->pdata[image->palm], " _-"));
    }
    return vg_ok();
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void number_groups(const listing *work) {
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, work->group_names, NULL, NULL);
    g_ptr_array_sort(sorted, by_name);
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < sorted->len; i++)
        if (!g_hash_table_contains(numbers, sorted->pdata[i]))
            g_hash_table_insert(numbers, sorted->pdata[i], GSIZE_TO_POINTER(work->recordings->groups++));
    for (guint i = 0; i < work->group_names->len; i++)
        g_array_index(work->recordings->files, vg_recording, i).group =
            GPOINTER_TO_UINT(g_hash_table_lookup(numbers, work->group_names->pdata[i]));
}

static vg_status check_attacks(const listing *work, const char *folder) {
    const vg_recordings *found = work->recordings;
    for (guint k = 0; k < work->wanted->len; k++) {
        bool present = false;
        for (size_t i = found->live; i < found->files->len; i++)
            present |= vg_recording_at(found, i)->kind == work->wanted->pdata[k];
        if (!present)
            return vg_fail(
                VG_NOT_FOUND,
                "there are no attacks of the kind \"%s\": a kind is a subfolder of the spoof folder in %s",
                (char *)work->wanted->pdata[k], folder);
    }
    return vg_ok();
}

static bool is_called(const char *path, const char *const *names) {
    g_autofree char *lower = g_ascii_strdown(last_name(path), -1);
    return g_strv_contains(names, lower);
}

static void clear_recording(void *recording) {
    g_free(((vg_recording *)recording)->path);
}

vg_status vg_recordings_list(const char *folder, const char *pattern, const char *kinds,
                             vg_recordings *recordings) {
    *recordings = (vg_recordings){g_array_new(false, false, sizeof(vg_recording))};
    g_array_set_clear_func(recordings->files, clear_recording);
    g_autoptr(GPtrArray) folders = NULL, names = g_ptr_array_new_with_free_func(g_free),
                         wanted = g_ptr_array_new();
    g_auto(GStrv) words = g_strsplit(kinds ? kinds : "", ",", 0);
    for (char **word = words; *word; word++)
        g_ptr_array_add(wanted, (char *)kind_named(*word, strlen(*word)));
    listing work = {recordings, names, wanted};
    VG_TRY(vg_folder_list(folder, G_FILE_TEST_IS_DIR, &folders));
    for (guint i = 0; i < folders->len; i++)
        if (is_called(folders->pdata[i], (const char *[]){"live", "alive", "real", NULL}))
            VG_TRY(pattern ? add_flat_folder(&work, folders->pdata[i], pattern)
                           : add_class(&work, folders->pdata[i], true));
    if (pattern && !recordings->files->len)
        VG_TRY(add_flat_folder(&work, folder, pattern));
    if (!(recordings->live = recordings->files->len))
        return vg_fail(VG_NOT_FOUND,
                       "there are no live images: put them in %s/live, and any attacks in spoof/KIND beside "
                       "it; or, for one flat folder of live images, pass --pattern",
                       folder);
    for (guint i = 0; i < folders->len; i++)
        if (is_called(folders->pdata[i], (const char *[]){"spoof", "fake", NULL}))
            VG_TRY(add_class(&work, folders->pdata[i], false));
    number_groups(&work);
    return recordings->has_attacks ? check_attacks(&work, folder) : vg_ok();
}

void vg_recordings_clear(vg_recordings *recordings) {
    g_clear_pointer(&recordings->files, g_array_unref);
}
