#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *remedy_for(int cause) {
    switch (cause) {
    case ENOENT:
    case ENOTDIR:
        return "check the path";
    case EISDIR:
        return "name a file, not a folder";
    case EACCES:
    case EPERM:
        return "run this as a user who may, such as the site's own";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return "free some space, or choose another place";
    default:
        return "check the file system, or choose another place";
    }
}

vg_status vg_file_failure(const char *action, const char *path) {
    int cause = errno;
    return vg_fail(cause == ENOENT ? VG_NOT_FOUND : VG_FAILED_PRECONDITION, "cannot %s %s: %s; %s", action,
                   path, g_strerror(cause), remedy_for(cause));
}

static vg_status read_all(int descriptor, const char *path, size_t limit, GString *text) {
    char block[1 << 16];
    for (;;) {
        ssize_t count = read(descriptor, block, sizeof block);
        if (count == 0)
            return vg_ok();
        if (count < 0 && errno != EINTR)
            return vg_file_failure("read", path);
        g_string_append_len(text, block, MAX(count, 0));
        if (text->len > limit)
            return vg_fail(VG_INVALID_ARGUMENT,
                           "%s is too large: the limit is %zu bytes; check that it is the right file", path,
                           limit);
    }
}

vg_status vg_file_read(const char *path, size_t limit, GBytes **contents) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return vg_file_failure("read", path);
    /* The size is only a hint: a pipe has none. */
    struct stat about;
    g_autoptr(GString) text =
        g_string_sized_new(fstat(descriptor, &about) ? 0 : MIN((size_t)about.st_size, limit));
    vg_status status = read_all(descriptor, path, limit, text);
    close(descriptor);
    if (status.code == VG_OK)
        *contents = g_string_free_to_bytes(g_steal_pointer(&text));
    return status;
}

vg_status vg_file_write(const char *path, vg_span contents, int mode) {
    g_autoptr(GError) error = NULL;
    if (g_file_set_contents_full(path, (const char *)contents.data, (gssize)contents.size,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, mode, &error))
        return vg_ok();
    return vg_fail(VG_FAILED_PRECONDITION,
                   "cannot write %s: %s; check that its folder exists, is yours and has room", path,
                   error->message);
}

vg_status vg_folder_make(const char *path, int mode) {
    return g_mkdir_with_parents(path, mode) ? vg_file_failure("make the folder", path) : vg_ok();
}

static bool is_litter(const char *name) {
    static const char *const litter[] = {"thumbs.db", "desktop.ini", "__macosx", "@eadir"};
    for (size_t i = 0; i < G_N_ELEMENTS(litter); i++)
        if (!g_ascii_strcasecmp(name, litter[i]))
            return true;
    return name[0] == '.';
}

static int by_path(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

vg_status vg_folder_list(const char *path, GFileTest kind, GPtrArray **paths) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return vg_file_failure("list the folder", path);
    *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        if (!is_litter(name) && g_file_test(entry, kind))
            g_ptr_array_add(*paths, g_steal_pointer(&entry));
    }
    g_ptr_array_sort(*paths, by_path);
    return vg_ok();
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *about, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *position) {
    return remove(path);
}

vg_status vg_folder_remove(const char *path) {
    return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) ? vg_file_failure("remove", path) : vg_ok();
}
