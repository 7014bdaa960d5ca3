/* A site's folder: its configuration, keys and certificates. */
#pragma once

#include "services/coordinator/state/work.h"

#define VG_CONFIG_FILE "veingate.ini"

VG_MUST_USE vg_status vg_folder_config(const char *folder, vg_config **config);

/* The full path of something in the site's folder. It lives in the configuration's arena. */
const char *vg_folder_path(const vg_config *config, const char *name);

/* NULL or false for each default. */
typedef struct {
    char *listen, *store, *redis;
    gboolean no_lockout;
    const char *more_config; /* appended as it is */
} vg_folder_options;

#define VG_FOLDER_OPTIONS(options)                                                                           \
    {"listen",                                                                                               \
     0,                                                                                                      \
     0,                                                                                                      \
     G_OPTION_ARG_STRING,                                                                                    \
     &(options).listen,                                                                                      \
     "Where the coordinator listens (127.0.0.1:7443)",                                                       \
     "HOST:PORT"},                                                                                           \
        {"store", 0, 0, G_OPTION_ARG_STRING, &(options).store, "A postgresql:// URL, in place of SQLite",    \
         "URL"},                                                                                             \
        {"redis",    0, 0, G_OPTION_ARG_STRING, &(options).redis, "A Redis server to cache templates in",    \
         "HOST:PORT"},                                                                                       \
    {                                                                                                        \
        "no-lockout", 0, 0, G_OPTION_ARG_NONE, &(options).no_lockout,                                        \
            "Never lock anyone out; for measuring error rates", NULL                                         \
    }

/* A folder being made. Declare it with g_auto: unless `keep` is set, all that was made is removed again. */
typedef struct {
    char *path;
    bool made_folder, keep;
} vg_new_folder;

void vg_new_folder_clear(vg_new_folder *folder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_new_folder, vg_new_folder_clear)

/* Writes a configuration and the key files into a folder that is empty or absent. */
VG_MUST_USE vg_status vg_folder_create(const char *path, const vg_folder_options *options, vg_keyring *keys,
                                       vg_new_folder *folder);

/* Puts a new site into the store, and its certificates into the folder. `liveness` is a model file, "off", or
 * NULL for a profile that has no model yet. */
VG_MUST_USE vg_status vg_folder_found(const vg_config *config, const char *store, const char *liveness);

/* Both of the above: a whole new site. */
VG_MUST_USE vg_status vg_folder_init(const char *path, const vg_folder_options *options,
                                     const char *liveness);

/* A line to add to what is said of a new site, if `liveness` leaves it unsafe or unusable; or else "". */
const char *vg_liveness_caveat(const char *liveness);

/* A folder that a client can use as its --site: where the coordinator is, and the credentials. */
VG_MUST_USE vg_status vg_folder_for_client(const char *path, const char *address,
                                           const PbCredentials *credentials);

/* Refuses text that would not be read back from a configuration file as it was written. */
VG_MUST_USE vg_status vg_setting_check(const char *value);

/* Points the configuration at another store. */
VG_MUST_USE vg_status vg_folder_set_store(const vg_config *config, const char *store);

VG_MUST_USE vg_status vg_keys_write(vg_keyring *keys, const vg_config *config);
