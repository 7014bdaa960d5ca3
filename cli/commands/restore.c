/* `veingate restore` and `store move`, which fill a store directly, with the site's keys. */
#include "cli/site/client.h"
#include "cli/site/credentials.h"
#include "cli/site/folder.h"
#include "common/base/file.h"
#include "services/coordinator/state/backup.h"
#include "services/coordinator/state/founding.h"
#include "services/coordinator/state/journal.h"

typedef struct {
    char *keys, *journal;
    gboolean no_journal, replace, allow_damage;
    vg_folder_options folder;
} restoring;

static void print_census(const vg_cli *cli, const char *verb, vg_census census, size_t replayed,
                         const char *next) {
    vg_cli_print(
        cli,
        json_pack("{sI sI sI sI}", "subjects", (json_int_t)census.subjects, "palms", (json_int_t)census.palms,
                  "events", (json_int_t)census.events, "replayed", (json_int_t)replayed),
        "%s and verified %s, %s and %s; %s from the journal replayed.%s", verb,
        vg_counted(cli->arena, census.subjects, "subject"), vg_counted(cli->arena, census.palms, "palm"),
        vg_counted(cli->arena, census.events, "event"), vg_counted(cli->arena, replayed, "change"), next);
}

static vg_status find_journal(const restoring *how, const vg_config *config, int64_t site_id) {
    if (how->journal && !vg_journal_belongs(how->journal, site_id))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "%s is not the journal of the site in this backup: give the journal folder of the "
                       "site that was backed up",
                       how->journal);
    if (how->journal)
        return vg_journal_merge(config, how->journal);
    if (!how->no_journal && !vg_journal_belongs(config->journal, site_id))
        return vg_fail(
            VG_FAILED_PRECONDITION,
            "without the site's journal, whoever was erased or revoked since the backup would come back:"
            " give a copy of its journal folder with --journal DIR or, if it is lost, pass --no-journal");
    return vg_ok();
}

static vg_status restore_into(const vg_cli *cli, const restoring *how, const vg_config *config, FILE *file) {
    g_autoptr(vg_site) site = NULL;
    VG_TRY(vg_site_open(config, config->store, VG_CREATE, &site));
    g_auto(vg_work) work = {site, config->arena, VG_SYSTEM_CALLER};
    int64_t holds;
    VG_TRY(vg_founding_begin(&work, &holds));
    if (holds && !how->replace)
        return vg_fail(VG_ALREADY_EXISTS, "the store holds a site, and all that is newer than the backup "
                                          "would be lost: pass --replace to go on");
    VG_TRY(vg_within(cli->words[0], VG_WAITING("Restoring", vg_found_from_backup(&work, file))));
    if (holds && holds != work.row.id)
        return vg_fail(VG_FAILED_PRECONDITION, "the store holds another site than the backup does: check "
                                               "--site, or restore into a new folder with --keys");
    VG_TRY(find_journal(how, config, work.row.id));
    size_t replayed;
    VG_TRY(
        vg_founding_settle(&work, how->no_journal ? "restored, without a journal" : "restored", &replayed));
    vg_census census;
    vg_status verified = VG_WAITING("Verifying", vg_site_verify(&work, &census));
    if (verified.code == VG_DATA_LOSS && how->allow_damage)
        fprintf(stderr, "veingate: going on, though %s\n", verified.message);
    else
        VG_TRY(vg_within(
            "the site was damaged before this backup was taken (--allow-damage restores it as it is)",
            verified));
    /* The folder's certificates may be newer than the backup, and so unknown to it. */
    vg_own_credentials own;
    VG_TRY(vg_own_credentials_issue(&work, &own));
    VG_TRY(vg_work_commit(&work));
    vg_site_scrub(site);
    VG_TRY(vg_own_credentials_write(config, &own));
    print_census(cli, "Restored", census, replayed, "");
    return vg_ok();
}

static vg_status restore(vg_cli *cli) {
    restoring how = {0};
    const GOptionEntry options[] = {
        {"replace", 0, 0, G_OPTION_ARG_NONE, &how.replace, "Replace what the site's store holds", NULL},
        {"keys", 0, 0, G_OPTION_ARG_FILENAME, &how.keys, "Make the site's folder anew, from this key bundle",
         "FILE"},
        {"journal", 0, 0, G_OPTION_ARG_FILENAME, &how.journal, "A copy of the site's journal folder", "DIR"},
        {"no-journal", 0, 0, G_OPTION_ARG_NONE, &how.no_journal,
         "The journal is lost; later erasures are undone", NULL},
        {"allow-damage", 0, 0, G_OPTION_ARG_NONE, &how.allow_damage,
         "Go on if a stored row or the audit chain was damaged", NULL},
        VG_FOLDER_OPTIONS(how.folder),
        {0},
    };
    VG_TRY(vg_cli_parse(cli, options, 1, 1));
    if (!cli->site)
        return vg_cli_misuse(cli, "say which site: --site DIR, which with --keys is a new folder");
    if (!how.keys && (how.folder.listen || how.folder.store || how.folder.redis || how.folder.no_lockout))
        return vg_cli_misuse(cli, "a site that exists keeps its configuration; those options go with --keys");
    g_autoptr(FILE) file = fopen(cli->words[0], "rbe");
    if (!file)
        return vg_file_failure("read", cli->words[0]);
    g_auto(vg_new_folder) folder = {0};
    if (how.keys) {
        g_autoptr(vg_keyring) keys = NULL;
        VG_TRY(vg_keyring_open(how.keys, &keys));
        VG_TRY(vg_folder_create(cli->site, &how.folder, keys, &folder));
    }
    g_autoptr(vg_config) config = NULL;
    vg_status found = vg_folder_config(cli->site, &config);
    if (found.code == VG_NOT_FOUND)
        return vg_fail(
            VG_NOT_FOUND,
            "%s is not a site: to make it from the backup, add --keys with the file of `veingate key export`",
            cli->site);
    VG_TRY(found);
    VG_TRY(restore_into(cli, &how, config, file));
    folder.keep = true;
    return vg_ok();
}

/* The old store's write lock is held throughout, so nothing is acknowledged there that the new one lacks. */
static vg_status move_store(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 1, 1));
    const vg_config *config = client.config;
    const char *target =
        strstr(cli->words[0], "://")
            ? cli->words[0]
            : vg_arena_keep(client.arena, g_canonicalize_filename(cli->words[0], NULL), g_free);
    if (!strcmp(target, config->store))
        return vg_fail(VG_ALREADY_EXISTS, "the site is in that store already: name another");
    g_autoptr(vg_site) old_site = NULL, new_site = NULL;
    VG_TRY(vg_site_open(config, config->store, VG_WRITE, &old_site));
    VG_TRY(vg_site_open(config, target, VG_CREATE, &new_site));
    g_auto(vg_work) from = {old_site, client.arena, VG_SYSTEM_CALLER};
    g_auto(vg_work) into = {new_site, client.arena, VG_SYSTEM_CALLER};
    int64_t holds;
    VG_TRY(vg_founding_begin(&into, &holds));
    if (holds)
        return vg_fail(VG_ALREADY_EXISTS, "the new store holds a site already: choose an empty one");
    VG_TRY(vg_work_begin(&from, VG_WRITE));
    VG_TRY(vg_tx_take_long(&from.tx));
    VG_TRY(VG_WAITING("Copying", vg_found_from_store(&into, &from)));
    size_t replayed;
    vg_census census;
    VG_TRY(vg_founding_settle(&into, "moved", &replayed));
    VG_TRY(VG_WAITING("Verifying", vg_site_verify(&into, &census)));
    VG_TRY(vg_work_commit(&into));
    VG_TRY(vg_folder_set_store(config, target));
    /* A copy left behind would keep everyone who is erased from now on. */
    from.destroyed = true;
    VG_TRY(vg_tables_empty(&from.tx));
    VG_TRY(vg_work_commit(&from));
    vg_site_scrub(old_site);
    print_census(cli, "Moved", census, replayed, " The old store is now empty: restart the services.");
    return vg_ok();
}

const vg_command vg_commands_restore[] = {
    {"restore", "BACKUP --replace | --keys FILE --journal DIR",
     "Restore a backup, verify it, and replay later erasures", restore},
    {"store move", "URL|FILE", "Move the site between SQLite and PostgreSQL", move_store},
    {0},
};
