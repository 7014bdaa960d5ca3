#include "common/config/config.h"

#include "common/base/file.h"

#include <ini.h>
#include <string.h>

const char *const vg_service_names[VG_SERVICE_COUNT] = {"capture", "preprocess", "liveness",
                                                        "feature", "matcher",    "coordinator"};

#define VARIABLE_PREFIX "VEINGATE__"

typedef enum {
    TEXT,
    PATH,
    STORE,
    WHOLE,
    REAL
} value_kind;

typedef struct {
    const char *section, *key;
    value_kind kind;
    size_t offset;
    const char *fallback;
    double least, most;
} setting;

static const setting SITE_SETTINGS[] = {
    {"site", "version", WHOLE, offsetof(vg_config, version), "1", 1, 1},
    {"site", "authorities", PATH, offsetof(vg_config, authorities), "tls/ca.pem"},
    {"client", "identity", PATH, offsetof(vg_config, client_identity), "tls/admin.pem"},
    {"coordinator", "store", STORE, offsetof(vg_config, store), "store.db"},
    {"coordinator", "keys", PATH, offsetof(vg_config, coordinator_keys), "keys/coordinator.keys"},
    {"coordinator", "journal", PATH, offsetof(vg_config, journal), "journal"},
    {"coordinator", "hosts", TEXT, offsetof(vg_config, hosts), ""},
    {"matcher", "store", STORE, offsetof(vg_config, matcher_store)},
    {"matcher", "keys", PATH, offsetof(vg_config, matcher_keys), "keys/matcher.keys"},
    {"redis", "address", TEXT, offsetof(vg_config, redis_address), ""},
    {"redis", "user", TEXT, offsetof(vg_config, redis_user), ""},
    {"redis", "password", TEXT, offsetof(vg_config, redis_password), ""},
    {"matching", "false_match_rate", REAL, offsetof(vg_config, false_match_rate), "1e-5", 1e-12, 1e-2},
    {"matching", "false_positive_rate", REAL, offsetof(vg_config, false_positive_rate), "1e-3", 1e-9, 1e-1},
    {"lockout", "attempts", WHOLE, offsetof(vg_config, lockout_attempts), "5", 0, 1000},
    {"lockout", "seconds", WHOLE, offsetof(vg_config, lockout_seconds), "30", 1, 3600},
    {"events", "retention_days", REAL, offsetof(vg_config, retention_days), "730", 0, 36500},
    {"log", "calls", TEXT, offsetof(vg_config, logged_calls), "traced"},
    {0},
};

/* These stand in the section of each service. */
static const setting SERVICE_SETTINGS[] = {
    {NULL, "listen", TEXT, offsetof(vg_service_config, listen)},
    {NULL, "address", TEXT, offsetof(vg_service_config, address)},
    {NULL, "identity", PATH, offsetof(vg_service_config, identity)},
    {NULL, "threads", WHOLE, offsetof(vg_service_config, threads), "0", 0, 128},
    {NULL, "queue", WHOLE, offsetof(vg_service_config, queue), "128", 0, 100000},
    {NULL, "monitor", TEXT, offsetof(vg_service_config, monitor), ""},
    {NULL, "drain_delay_seconds", REAL, offsetof(vg_service_config, drain_delay_seconds), "0", 0, 600},
    {0},
};

typedef struct {
    vg_config *config;
    GHashTable *seen;
    vg_status failure;
} reading;

static const char *resolve(const vg_config *config, const char *path) {
    g_autofree char *folder = g_path_get_dirname(config->path);
    return vg_arena_keep(config->arena, g_canonicalize_filename(path, folder), g_free);
}

static vg_status assign(vg_config *config, void *base, const setting *what, const char *value) {
    void *member = (char *)base + what->offset;
    if (what->kind != WHOLE && what->kind != REAL) {
        bool is_path = what->kind == PATH || (what->kind == STORE && !strstr(value, "://"));
        *(const char **)member = is_path ? resolve(config, value) : vg_arena_text(config->arena, value);
        return vg_ok();
    }
    char *end;
    double number = g_ascii_strtod(value, &end);
    if (end == value || *end || !(number >= what->least && number <= what->most) ||
        (what->kind == WHOLE && number != (int)number))
        return vg_fail(VG_INVALID_ARGUMENT, "%s must be a %snumber from %g to %g, not \"%s\"", what->key,
                       what->kind == WHOLE ? "whole " : "", what->least, what->most, value);
    if (what->kind == WHOLE)
        *(int *)member = (int)number;
    else
        *(double *)member = number;
    return vg_ok();
}

static vg_status assign_fallbacks(vg_config *config, void *base, const setting *settings) {
    for (const setting *what = settings; what->key; what++)
        if (what->fallback)
            VG_TRY(assign(config, base, what, what->fallback));
    return vg_ok();
}

bool vg_is_device_name(const char *name) {
    return g_regex_match_simple("^[a-z0-9][a-z0-9_-]{0,39}\\z", name, G_REGEX_RAW, 0);
}

static vg_status take_challenge(vg_device_config *device, const char *value) {
    static const char *const names[] = {"auto", "required", "off"};
    for (device->challenge = 0; device->challenge < G_N_ELEMENTS(names); device->challenge++)
        if (!g_ascii_strcasecmp(value, names[device->challenge]))
            return vg_ok();
    return vg_fail(VG_INVALID_ARGUMENT, "challenge must be auto, required or off, not \"%s\"", value);
}

static vg_status take_device_key(vg_config *config, const char *name, const char *key, const char *value) {
    vg_arena *arena = config->arena;
    if (!vg_is_device_name(name))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "a device's name is up to 40 small letters, digits, - and _; not \"%s\"", name);
    vg_device_config *device = g_hash_table_lookup(config->devices, name);
    if (!device) {
        device = vg_arena_array(arena, vg_device_config, 1);
        *device = (vg_device_config){vg_arena_text(arena, name), "default", .wait_seconds = 5};
        device->settings = vg_arena_keep(arena, g_hash_table_new(g_str_hash, g_str_equal),
                                         (GDestroyNotify)g_hash_table_unref);
        g_hash_table_insert(config->devices, (char *)device->name, device);
    }
    if (!strcmp(key, "challenge"))
        return take_challenge(device, value);
    if (!strcmp(key, "wait"))
        return assign(config, device,
                      &(setting){NULL, key, REAL, offsetof(vg_device_config, wait_seconds), .most = 60},
                      value);
    value = strcmp(key, "folder") ? vg_arena_text(arena, value) : resolve(config, value);
    if (!strcmp(key, "sensor"))
        device->sensor = value;
    else if (!strcmp(key, "address"))
        device->address = value;
    else if (!strcmp(key, "driver"))
        device->driver = value;
    else
        g_hash_table_insert(device->settings, vg_arena_text(arena, key), (char *)value);
    return vg_ok();
}

static vg_status take_key(vg_config *config, const char *section, const char *key, const char *value) {
    if (g_str_has_prefix(section, "device "))
        return take_device_key(config, section + strlen("device "), key, value);
    for (const setting *what = SITE_SETTINGS; what->key; what++)
        if (!strcmp(what->section, section) && !strcmp(what->key, key))
            return assign(config, config, what, value);
    for (int service = 0; service < VG_SERVICE_COUNT; service++)
        for (const setting *what = SERVICE_SETTINGS; what->key; what++)
            if (!strcmp(vg_service_names[service], section) && !strcmp(what->key, key))
                return assign(config, &config->services[service], what, value);
    return vg_fail(VG_INVALID_ARGUMENT,
                   "there is no setting \"%s\" in [%s]; docs/configuration.md lists them", key, section);
}

static int on_key(void *context, const char *section, const char *key, const char *value) {
    reading *state = context;
    g_autofree char *small_section = g_ascii_strdown(section, -1), *small_key = g_ascii_strdown(key, -1);
    if (g_hash_table_add(state->seen, g_strconcat(small_section, "]", small_key, NULL)))
        state->failure = take_key(state->config, small_section, small_key, value);
    else
        state->failure =
            vg_fail(VG_INVALID_ARGUMENT, "[%s] has %s twice: keep one", small_section, small_key);
    return state->failure.code == VG_OK;
}

/* A shell allows no hyphen in a variable, so DEVICE_FRONT_DOOR also stands for the file's [device
 * front-door]. */
static const char *device_section(vg_config *config, const char *name) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, config->devices);
    for (const char *known; !g_hash_table_contains(config->devices, name) &&
                            g_hash_table_iter_next(&each, (void **)&known, NULL);) {
        g_autofree char *spelt = g_strdelimit(g_strdup(known), "-", '_');
        name = strcmp(spelt, name) ? name : known;
    }
    return vg_arena_printf(config->arena, "device %s", name);
}

static vg_status take_variable(vg_config *config, const char *variable) {
    g_autofree char *section = g_ascii_strdown(variable + strlen(VARIABLE_PREFIX), -1);
    char *divider = g_strrstr(section, "__");
    if (!divider)
        return vg_fail(VG_INVALID_ARGUMENT, "a setting's variable is named " VARIABLE_PREFIX "SECTION__KEY");
    *divider = '\0';
    bool device = g_str_has_prefix(section, "device_");
    return take_key(config, device ? device_section(config, section + strlen("device_")) : section,
                    divider + 2, g_getenv(variable));
}

static vg_status take_environment(vg_config *config) {
    g_auto(GStrv) variables = g_listenv();
    for (char **variable = variables; *variable; variable++)
        if (g_str_has_prefix(*variable, VARIABLE_PREFIX))
            VG_TRY(vg_within(*variable, take_variable(config, *variable)));
    return vg_ok();
}

void vg_config_ignore_environment(void) {
    g_auto(GStrv) variables = g_listenv();
    for (char **variable = variables; *variable; variable++)
        if (g_str_has_prefix(*variable, VARIABLE_PREFIX))
            g_unsetenv(*variable);
}

/* Debian's inih takes its options from variables. */
__attribute__((constructor)) static void configure_inih(void) {
    ini_allow_multiline = false;
    ini_stop_on_first_error = true;
    ini_use_stack = false;
    ini_allow_realloc = true;
    ini_max_line = 1 << 20;
}

/* A service that listens on every interface is reached on this machine through the loopback one. */
static const char *address_of_listener(vg_arena *arena, const char *listen) {
    bool everywhere = listen && (g_str_has_prefix(listen, "0.0.0.0:") || g_str_has_prefix(listen, "[::]:"));
    return everywhere ? vg_arena_printf(arena, "127.0.0.1%s", strrchr(listen, ':')) : listen;
}

static vg_status derive_the_rest(vg_config *config) {
    for (int id = 0; id < VG_SERVICE_COUNT; id++) {
        vg_service_config *service = &config->services[id];
        if (!service->identity)
            service->identity =
                resolve(config, vg_arena_printf(config->arena, "tls/%s.pem", vg_service_names[id]));
        if (!service->address)
            service->address = address_of_listener(config->arena, service->listen);
    }
    if (strcmp(config->logged_calls, "traced") != 0 && strcmp(config->logged_calls, "all") != 0)
        return vg_fail(VG_INVALID_ARGUMENT, "[log] calls is traced or all, not \"%s\"", config->logged_calls);
    if (!config->matcher_store)
        config->matcher_store = config->store;
    GHashTableIter each;
    g_hash_table_iter_init(&each, config->devices);
    for (vg_device_config *device; g_hash_table_iter_next(&each, NULL, (void **)&device);) {
        if (!device->driver && (!device->address || g_hash_table_size(device->settings)))
            return vg_fail(VG_INVALID_ARGUMENT,
                           "[device %s] needs a driver, or else only an address, sensor, challenge and wait",
                           device->name);
        if (!device->address)
            device->address = config->services[VG_CAPTURE].address;
    }
    return vg_ok();
}

vg_status vg_config_read(const char *path, vg_config **config) {
    g_autoptr(GBytes) file = NULL;
    VG_TRY(vg_file_read(path, 16 << 20, &file));
    const char *text = g_bytes_get_data(file, NULL);
    if (strlen(text) != g_bytes_get_size(file))
        return vg_fail(VG_INVALID_ARGUMENT, "%s is not UTF-8 text: save it as UTF-8", path);
    g_autoptr(vg_config) read = g_new0(vg_config, 1);
    read->arena = vg_arena_new();
    read->path = vg_arena_keep(read->arena, g_canonicalize_filename(path, NULL), g_free);
    read->devices = g_hash_table_new(g_str_hash, g_str_equal);
    VG_TRY(assign_fallbacks(read, read, SITE_SETTINGS));
    for (int service = 0; service < VG_SERVICE_COUNT; service++)
        VG_TRY(assign_fallbacks(read, &read->services[service], SERVICE_SETTINGS));

    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    reading state = {read, seen, vg_ok()};
    int line = ini_parse_string(text, on_key, &state);
    if (line)
        return vg_fail(VG_INVALID_ARGUMENT, "%s, line %d: %s", path, line,
                       state.failure.code ? state.failure.message
                                          : "this is neither a [section] nor a key = value");
    VG_TRY(take_environment(read));
    VG_TRY(vg_within(path, derive_the_rest(read)));
    *config = g_steal_pointer(&read);
    return vg_ok();
}

void vg_config_free(vg_config *config) {
    if (!config)
        return;
    g_hash_table_unref(config->devices);
    vg_arena_free(config->arena);
    g_free(config);
}

vg_status vg_split_address(vg_arena *arena, const char *address, const char **host, int *port) {
    g_autofree char *uri = g_strconcat("tcp://", address, NULL);
    char *name = NULL;
    if (!g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &name, port, NULL) ||
        !*(*host = vg_arena_keep(arena, name, g_free)) || *port <= 0 || strpbrk(address, "/@?#"))
        return vg_fail(VG_INVALID_ARGUMENT, "\"%s\" is not HOST:PORT", address);
    return vg_ok();
}
