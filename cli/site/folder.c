#include "cli/site/folder.h"

#include "cli/first_model/first_model.h"
#include "cli/site/credentials.h"
#include "common/base/file.h"
#include "services/coordinator/state/founding.h"
#include "services/liveness/detector.h"

#include <sys/stat.h>

vg_status vg_folder_config(const char *folder, vg_config **config) {
    g_autofree char *path = g_build_filename(folder, VG_CONFIG_FILE, NULL);
    vg_status status = vg_config_read(path, config);
    return status.code == VG_NOT_FOUND ? vg_fail(VG_NOT_FOUND,
                                                 "%s is not a site, since it has no " VG_CONFIG_FILE
                                                 ": make one with `veingate init`",
                                                 folder)
                                       : status;
}

const char *vg_folder_path(const vg_config *config, const char *name) {
    g_autofree char *folder = g_path_get_dirname(config->path);
    return vg_arena_printf(config->arena, "%s/%s", folder, name);
}

vg_status vg_setting_check(const char *value) {
    return strpbrk(value, "\r\n") || strstr(value, " ;")
               ? vg_fail(VG_INVALID_ARGUMENT,
                         "a setting cannot hold a line break, or a semicolon after a space: take it out")
               : vg_ok();
}

static vg_status config_text(const vg_folder_options *options, GString *text) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    const char *listen = options->listen ? options->listen : "127.0.0.1:7443",
               *store = options->store ? options->store : "store.db", *host;
    int port;
    if (!g_str_has_prefix(listen, "unix"))
        VG_TRY(vg_split_address(arena, listen, &host, &port));
    if (options->redis)
        VG_TRY(vg_split_address(arena, options->redis, &host, &port));
    VG_TRY(vg_setting_check(listen));
    VG_TRY(vg_setting_check(store));
    g_string_printf(text,
                    "; A Veingate site. docs/configuration.md lists every setting.\n[site]\nversion = 1\n\n"
                    "[coordinator]\nlisten = %s\nstore = %s\n\n"
                    "; The workers listen on sockets of this machine alone. HOST:PORT serves here too.\n",
                    listen, store);
    int64_t unique = vg_random_id();
    for (int id = 0; id < VG_COORDINATOR; id++)
        g_string_append_printf(text, "[%s]\nlisten = unix-abstract:veingate-%" PRIx64 "-%s\n\n",
                               vg_service_names[id], unique, vg_service_names[id]);
    g_string_append_printf(text, "[redis]\n%saddress = %s\n\n[lockout]\nattempts = %d\n\n%s",
                           options->redis ? "" : "; ", options->redis ? options->redis : "127.0.0.1:6379",
                           options->no_lockout ? 0 : 5, options->more_config ? options->more_config : "");
    return vg_ok();
}

void vg_new_folder_clear(vg_new_folder *folder) {
    if (folder->path && !folder->keep) {
        g_autoptr(GDir) entries = g_dir_open(folder->path, 0, NULL);
        for (const char *name; entries && (name = g_dir_read_name(entries));) {
            g_autofree char *entry = g_build_filename(folder->path, name, NULL);
            G_GNUC_UNUSED vg_status removed = vg_folder_remove(entry);
        }
        if (folder->made_folder)
            remove(folder->path);
    }
    g_free(folder->path);
}

static vg_status claim_folder(const char *path, vg_new_folder *folder) {
    folder->made_folder = !g_file_test(path, G_FILE_TEST_EXISTS);
    VG_TRY(vg_folder_make(path, 0700));
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    /* Of two commands that both find it empty, only one can make this. */
    g_autofree char *tls = g_build_filename(path, "tls", NULL);
    if (!entries || g_dir_read_name(entries) || mkdir(tls, 0700))
        return vg_fail(VG_ALREADY_EXISTS,
                       "%s is not an empty folder that can be written to, and nothing is ever overwritten: "
                       "choose another",
                       path);
    folder->path = g_strdup(path);
    return vg_ok();
}

vg_status vg_keys_write(vg_keyring *keys, const vg_config *config) {
    g_autofree char *folder = g_path_get_dirname(config->coordinator_keys);
    VG_TRY(vg_folder_make(folder, 0700));
    VG_TRY(vg_keyring_write(keys, config->coordinator_keys, false));
    return vg_keyring_write(keys, config->matcher_keys, true);
}

vg_status vg_folder_create(const char *path, const vg_folder_options *options, vg_keyring *keys,
                           vg_new_folder *folder) {
    g_autoptr(GString) text = g_string_new(NULL);
    VG_TRY(config_text(options, text));
    VG_TRY(claim_folder(path, folder));
    g_autofree char *file = g_build_filename(path, VG_CONFIG_FILE, NULL);
    VG_TRY(vg_file_write(file, vg_span_of_text(text->str), 0600));
    g_autoptr(vg_config) config = NULL;
    VG_TRY(vg_config_read(file, &config));
    return vg_keys_write(keys, config);
}

static vg_status read_liveness(const char *path, vg_model **model) {
    VG_TRY(vg_model_read(path, VG_LIVENESS_MODEL, model));
    g_autoptr(vg_detector) trial = NULL;
    return vg_within(path, vg_detector_new(*model, &trial));
}

vg_status vg_folder_found(const vg_config *config, const char *store, const char *liveness) {
    bool off = liveness && !strcmp(liveness, "off");
    g_autoptr(vg_model) detector = NULL, projection = NULL;
    if (liveness && !off)
        VG_TRY(read_liveness(liveness, &detector));
    VG_TRY(vg_first_projection(&projection));
    g_autoptr(vg_site) site = NULL;
    VG_TRY(vg_site_open(config, store, VG_CREATE, &site));
    g_auto(vg_work) work = {site, config->arena, VG_SYSTEM_CALLER};
    int64_t holds;
    VG_TRY(vg_founding_begin(&work, &holds));
    if (holds)
        return vg_fail(
            VG_ALREADY_EXISTS,
            "the store holds a site already, and nothing is ever overwritten: choose an empty database");
    VG_TRY(vg_found_new(&work, projection, off ? PB_LIVENESS_MODE_OFF : PB_LIVENESS_MODE_ENFORCE, detector));
    vg_own_credentials own;
    VG_TRY(vg_own_credentials_issue(&work, &own));
    VG_TRY(vg_own_credentials_write(config, &own));
    return vg_work_commit(&work);
}

vg_status vg_folder_init(const char *path, const vg_folder_options *options, const char *liveness) {
    g_autoptr(vg_keyring) keys = vg_keyring_generate();
    g_auto(vg_new_folder) folder = {0};
    VG_TRY(vg_folder_create(path, options, keys, &folder));
    g_autoptr(vg_config) config = NULL;
    VG_TRY(vg_folder_config(path, &config));
    VG_TRY(vg_folder_found(config, config->store, liveness));
    folder.keep = true;
    return vg_ok();
}

const char *vg_liveness_caveat(const char *liveness) {
    return !liveness                  ? "\nIt refuses every capture until it has a liveness model: see "
                                        "`veingate train liveness` and `veingate sensor set`."
           : !strcmp(liveness, "off") ? "\nLiveness is off: a picture of an enrolled palm will be accepted."
                                      : "";
}

vg_status vg_folder_for_client(const char *path, const char *address, const PbCredentials *credentials) {
    VG_TRY(vg_setting_check(address));
    g_auto(vg_new_folder) folder = {0};
    VG_TRY(claim_folder(path, &folder));
    g_autofree char *file = g_build_filename(path, VG_CONFIG_FILE, NULL);
    g_autofree char *text = g_strdup_printf(
        "[site]\nversion = 1\n\n[coordinator]\naddress = %s\n\n[client]\nidentity = tls/identity.pem\n",
        address);
    VG_TRY(vg_file_write(file, vg_span_of_text(text), 0600));
    g_autoptr(vg_config) config = NULL;
    VG_TRY(vg_config_read(file, &config));
    VG_TRY(vg_credentials_write(credentials, config->client_identity, config->authorities));
    folder.keep = true;
    return vg_ok();
}

vg_status vg_folder_set_store(const vg_config *config, const char *store) {
    VG_TRY(vg_setting_check(store));
    g_autoptr(GBytes) file = NULL;
    VG_TRY(vg_file_read(config->path, 16 << 20, &file));
    g_autoptr(GRegex) setting = g_regex_new("^[ \\t]*store[ \\t]*[=:].*\\R?",
                                            G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) section =
        g_regex_new("\\[coordinator\\].*\\R\\K", G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autofree char *without =
        g_regex_replace_literal(setting, g_bytes_get_data(file, NULL), -1, 0, "", 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    if (!g_regex_match(section, without, 0, &match) || !g_match_info_fetch_pos(match, 0, NULL, &end))
        return vg_fail(VG_FAILED_PRECONDITION,
                       "%s has no [coordinator] section: give --site the site's own folder", config->path);
    g_autofree char *text = g_strdup_printf("%.*sstore = %s\n%s", end, without, store, without + end);
    return vg_file_write(config->path, vg_span_of_text(text), 0600);
}
