#include "cli/shell/output.h"

#include "common/base/file.h"

#include <unistd.h>

vg_status vg_output_check(const char *path) {
    if (!path)
        return vg_ok();
    if (!*path || g_file_test(path, G_FILE_TEST_IS_DIR))
        return vg_fail(VG_INVALID_ARGUMENT, "cannot write \"%s\": name a file, not a folder", path);
    g_autofree char *folder = g_path_get_dirname(path);
    if (access(path, W_OK) != 0 && access(folder, W_OK) != 0)
        return vg_file_failure("write", path);
    return vg_ok();
}

vg_status vg_output_check_new(const char *path) {
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return vg_fail(VG_ALREADY_EXISTS, "%s exists already, and is never overwritten: choose another name",
                       path);
    return vg_output_check(path);
}
