/* A site's configuration file; docs/configuration.md lists the keys. Paths in it are relative to the file. */
#pragma once

#include "common/base/arena.h"
#include "common/base/status.h"

typedef enum {
    VG_CAPTURE,
    VG_PREPROCESS,
    VG_LIVENESS,
    VG_FEATURE,
    VG_MATCHER,
    VG_COORDINATOR,
    VG_SERVICE_COUNT,
} vg_service_id;

extern const char *const vg_service_names[VG_SERVICE_COUNT];

typedef struct {
    const char *listen;
    const char *address;  /* where callers reach it */
    const char *identity; /* a PEM file with its certificate and key */
    const char *monitor;  /* HOST:PORT of its metrics and probes; empty for none */
    int threads, queue;
    double drain_delay_seconds;
} vg_service_config;

typedef enum {
    VG_CHALLENGE_IF_LIT,
    VG_CHALLENGE_REQUIRED,
    VG_CHALLENGE_OFF
} vg_challenge_policy;

typedef struct {
    const char *name, *sensor;
    const char *address;  /* of the capture service that has it */
    const char *driver;   /* NULL for a camera on another machine */
    GHashTable *settings; /* the driver's own keys */
    vg_challenge_policy challenge;
    double wait_seconds;
} vg_device_config;

typedef struct {
    vg_arena *arena;
    const char *path;
    int version;
    const char *authorities, *client_identity;
    vg_service_config services[VG_SERVICE_COUNT];
    const char *store, *matcher_store; /* a file, or a postgresql:// URL */
    const char *coordinator_keys, *matcher_keys, *journal;
    const char *hosts; /* more names for the coordinator's certificate, separated by commas */
    const char *redis_address, *redis_user, *redis_password;
    double false_match_rate, false_positive_rate;
    int lockout_attempts, lockout_seconds;
    double retention_days;
    const char *logged_calls; /* "traced" or "all" */
    GHashTable *devices;      /* name to vg_device_config */
} vg_config;

/* Reads the file, then the variables VEINGATE__SECTION__KEY, which override it. An unknown section or key, a
 * repeated key or a bad value is an error that names its line or its variable. */
VG_MUST_USE vg_status vg_config_read(const char *path, vg_config **config);
void vg_config_free(vg_config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_config, vg_config_free)

/* Unsets those variables, so that a throwaway site cannot be pointed at a real one's store. Call it before
 * any thread starts. */
void vg_config_ignore_environment(void);

/* Splits HOST:PORT or [IPV6]:PORT. The host lives in the arena. */
VG_MUST_USE vg_status vg_split_address(vg_arena *arena, const char *address, const char **host, int *port);

/* Whether the text may name a device: it must fit in a certificate's host name. */
bool vg_is_device_name(const char *name);
