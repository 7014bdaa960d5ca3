#include "cli/kubernetes/seed.h"

#include "common/base/file.h"
#include "services/coordinator/state/backup.h"
#include "services/coordinator/state/founding.h"

#include <errno.h>

const char *vg_seed_path(const vg_config *config) {
    return vg_folder_path(config, "seed.backup");
}

static vg_status append(void *bytes, vg_span piece) {
    g_byte_array_append(bytes, piece.data, (guint)piece.size);
    return vg_ok();
}

static vg_status back_up(const vg_config *config, const char *store, GByteArray *seed) {
    g_autoptr(vg_site) site = NULL;
    VG_TRY(vg_site_open(config, store, VG_WRITE, &site));
    g_auto(vg_work) work = {site, config->arena, VG_SYSTEM_CALLER};
    VG_TRY(vg_work_begin(&work, VG_READ));
    return vg_backup_write(&work, append, seed);
}

vg_status vg_seed_make(const vg_config *config, const char *liveness) {
    const char *scratch = vg_folder_path(config, "scratch"),
               *store = vg_folder_path(config, "scratch/store.db");
    VG_TRY(vg_folder_make(scratch, 0700));
    VG_TRY(vg_folder_found(config, store, liveness));
    g_autoptr(GByteArray) seed = g_byte_array_new();
    VG_TRY(back_up(config, store, seed));
    VG_TRY(vg_file_write(vg_seed_path(config), (vg_span){seed->data, seed->len}, 0600));
    return vg_folder_remove(scratch);
}

static vg_status load_seed(vg_work *work) {
    const char *path = vg_seed_path(work->site->config);
    g_autoptr(FILE) seed = fopen(path, "rbe");
    if (!seed)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the store is empty, and there is no seed (%s: %s): fill it with `veingate restore`",
                       path, g_strerror(errno));
    VG_TRY(vg_within(path, vg_found_from_backup(work, seed)));
    size_t replayed;
    VG_TRY(vg_founding_settle(work, "loaded from its seed", &replayed));
    return vg_work_commit(work);
}

vg_status vg_seed_plant(const vg_config *config, bool *planted) {
    /* The journal outlives the database, so it can tell a lost database from a new one. Its own marker will
     * not serve, being written before the commit. */
    const char *marker = vg_arena_printf(config->arena, "%s/founded", config->journal);
    g_autoptr(vg_site) site = NULL;
    VG_TRY(vg_site_open(config, config->store, VG_WRITE, &site));
    g_auto(vg_work) work = {site, config->arena, VG_SYSTEM_CALLER};
    int64_t holds;
    VG_TRY(vg_founding_begin(&work, &holds));
    if (!holds && g_file_test(marker, G_FILE_TEST_EXISTS))
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the store is empty, but the site has served before: check the store's URL, or run "
                       "`veingate restore`. To begin again with nobody enrolled, remove %s",
                       marker);
    if ((*planted = !holds))
        VG_TRY(load_seed(&work));
    vg_work_end(&work);
    VG_TRY(vg_folder_make(config->journal, 0700));
    return g_file_test(marker, G_FILE_TEST_EXISTS) ? vg_ok()
                                                   : vg_file_write(marker, vg_span_of_text(""), 0600);
}
