#include "cli/kubernetes/secrets.h"

#include "cli/kubernetes/seed.h"
#include "common/base/file.h"

static const char CAMERAS[] = "tls/cameras", SUFFIX[] = ".pem";

const char *vg_camera_identity(const vg_config *config, const char *camera) {
    return vg_folder_path(config, vg_arena_printf(config->arena, "%s/%s%s", CAMERAS, camera, SUFFIX));
}

vg_status vg_cameras_list(const vg_config *config, char ***cameras) {
    const char *folder = vg_folder_path(config, CAMERAS);
    g_autoptr(GPtrArray) files = NULL;
    if (g_file_test(folder, G_FILE_TEST_EXISTS))
        VG_TRY(vg_folder_list(folder, G_FILE_TEST_IS_REGULAR, &files));
    guint count = files ? files->len : 0;
    char **next = *cameras = vg_arena_array(config->arena, char *, count + 1);
    for (guint i = 0; i < count; i++) {
        const char *name = strrchr(files->pdata[i], '/') + 1;
        if (g_str_has_suffix(name, SUFFIX))
            *next++ = vg_arena_copy(config->arena, name, strlen(name) - strlen(SUFFIX));
    }
    return vg_ok();
}

typedef struct {
    const char *user, *password, *host;
} login;

/* libpq takes forms that GLib does not, such as several hosts, so the parts are only cut out. */
static login login_of(vg_arena *arena, const char *url) {
    char **parts = vg_arena_keep(
        arena, g_regex_split_simple("://(?:([^:@/]*):?([^@/]*)@)?([^:/?]*)", url, G_REGEX_RAW, 0),
        (GDestroyNotify)g_strfreev);
    return g_strv_length(parts) < 4 ? (login){"", "", ""} : (login){parts[1], parts[2], parts[3]};
}

vg_status vg_cluster_stores_check(const vg_config *config) {
    if (!strstr(config->store, "://"))
        return vg_fail(VG_FAILED_PRECONDITION,
                       "pods cannot share SQLite: move the site to PostgreSQL with "
                       "`veingate store move`, or make one with `veingate kubernetes init`");
    const char *reader = login_of(config->arena, config->matcher_store).user;
    if (!*reader || !strcmp(reader, login_of(config->arena, config->store).user))
        return vg_fail(VG_FAILED_PRECONDITION,
                       "matchers need a read-only role of their own: give [matcher] store a URL with another "
                       "user, as postgresql://veingate_matcher:PASSWORD@HOST/DATABASE");
    return vg_ok();
}

/* Returns the new Secret's data. */
static json_t *add_secret(json_t *secrets, const char *namespace, const char *name) {
    json_t *data = json_object();
    json_array_append_new(secrets,
                          json_pack("{ss ss s{ss+ ss s{ss}} so}", "apiVersion", "v1", "kind", "Secret",
                                    "metadata", "name", "veingate-", name, "namespace", namespace, "labels",
                                    "app.kubernetes.io/name", "veingate", "data", data));
    return data;
}

static void put(json_t *data, const char *key, vg_span value) {
    g_autofree char *encoded = g_base64_encode(value.data, value.size);
    json_object_set_new(data, key, json_string(encoded));
}

static vg_status put_file(json_t *data, const char *key, const char *path) {
    g_autoptr(GBytes) file = NULL;
    VG_TRY(vg_file_read(path, 1 << 20, &file));
    put(data, key, vg_span_of_bytes(file));
    return vg_ok();
}

static vg_status put_certificates(json_t *data, const vg_config *config, const char *identity) {
    VG_TRY(put_file(data, "ca.pem", config->authorities));
    return put_file(data, "identity.pem", identity);
}

static vg_status add_services(const vg_config *config, json_t *secrets) {
    json_t *of[VG_SERVICE_COUNT];
    /* The folder's own capture certificate speaks for every camera, so no node gets it. */
    for (int id = VG_PREPROCESS; id < VG_SERVICE_COUNT; id++) {
        of[id] = add_secret(secrets, "veingate", vg_service_names[id]);
        VG_TRY(put_certificates(of[id], config, config->services[id].identity));
    }
    put(of[VG_COORDINATOR], "store", vg_span_of_text(config->store));
    put(of[VG_MATCHER], "store", vg_span_of_text(config->matcher_store));
    put(of[VG_MATCHER], "redis-address", vg_span_of_text(config->redis_address));
    put(of[VG_MATCHER], "redis-user", vg_span_of_text(config->redis_user));
    put(of[VG_MATCHER], "redis-password", vg_span_of_text(config->redis_password));
    VG_TRY(put_file(of[VG_COORDINATOR], "keys", config->coordinator_keys));
    return put_file(of[VG_MATCHER], "keys", config->matcher_keys);
}

static void add_trial_servers(const vg_config *config, json_t *secrets) {
    login writer = login_of(config->arena, config->store);
    if (!strcmp(writer.host, VG_TRIAL_POSTGRESQL)) {
        json_t *data = add_secret(secrets, "veingate", "postgresql");
        put(data, "COORDINATOR_PASSWORD", vg_span_of_text(writer.password));
        put(data, "MATCHER_PASSWORD",
            vg_span_of_text(login_of(config->arena, config->matcher_store).password));
    }
    if (!strcmp(config->redis_address, VG_TRIAL_REDIS))
        put(add_secret(secrets, "veingate", "redis"), "REDIS_PASSWORD",
            vg_span_of_text(config->redis_password));
}

vg_status vg_secrets_collect(const vg_config *config, json_t *secrets) {
    VG_TRY(vg_cluster_stores_check(config));
    VG_TRY(add_services(config, secrets));
    add_trial_servers(config, secrets);
    /* It is sent even when empty, so that removing the file removes the seed from the cluster. */
    json_t *seed = add_secret(secrets, "veingate", "seed");
    if (g_file_test(vg_seed_path(config), G_FILE_TEST_EXISTS))
        VG_TRY(put_file(seed, "seed.backup", vg_seed_path(config)));
    char **cameras;
    VG_TRY(vg_cameras_list(config, &cameras));
    for (; *cameras; cameras++)
        VG_TRY(put_certificates(
            add_secret(secrets, "veingate-cameras", vg_arena_printf(config->arena, "capture-%s", *cameras)),
            config, vg_camera_identity(config, *cameras)));
    return vg_ok();
}
