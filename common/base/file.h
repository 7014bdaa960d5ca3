/* Whole-file reads and writes, and folder listings. Every failure names the path. */
#pragma once

#include "common/base/span.h"
#include "common/base/status.h"

#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* "cannot ACTION PATH", with the cause that errno gives and its remedy. */
vg_status vg_file_failure(const char *action, const char *path);

/* Reads a file of at most `limit` bytes. The caller unrefs *contents, whose data ends in an uncounted NUL. */
VG_MUST_USE vg_status vg_file_read(const char *path, size_t limit, GBytes **contents);

/* Replaces the file atomically and durably. `mode` is as for open(2). */
VG_MUST_USE vg_status vg_file_write(const char *path, vg_span contents, int mode);

/* Makes the folder and its parents. */
VG_MUST_USE vg_status vg_folder_make(const char *path, int mode);

/* The full paths of a folder's files (G_FILE_TEST_IS_REGULAR) or subfolders (G_FILE_TEST_IS_DIR), sorted.
 * Hidden entries and what desktops leave behind are passed over. The caller unrefs *paths. */
VG_MUST_USE vg_status vg_folder_list(const char *path, GFileTest kind, GPtrArray **paths);

/* Removes a folder and all that it holds, following no link. */
VG_MUST_USE vg_status vg_folder_remove(const char *path);
