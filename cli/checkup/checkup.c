#include "cli/checkup/checkup.h"

#include "common/store/schema.h"
#include "common/template/projection.h"
#include "services/coordinator/state/sensors.h"
#include "services/liveness/detector.h"
#include "services/matcher/cache.h"

#include <stdarg.h>
#include <sys/stat.h>

enum {
    HEALTH_MS = 2000,
    SOON_DAYS = 30
};

void vg_checkup_note(vg_checkup *checkup, const char *subject, vg_finding finding, const char *format, ...) {
    static const char *const words[] = {"ok", "warning", "problem"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    checkup->counts[finding]++;
    const char *check = vg_shown(checkup->arena, subject), *detail = vg_shown(checkup->arena, text);
    vg_cli_print(checkup->cli,
                 json_pack("{ss ss ss}", "check", check, "result", words[finding], "detail", detail),
                 "%-7s  %s: %s", words[finding], check, detail);
}

static bool runs_here(const vg_checkup *checkup, vg_service_id service) {
    return checkup->config->services[service].listen != NULL;
}

static void check_private(vg_checkup *checkup, const char *subject, const char *path) {
    struct stat file;
    if (stat(path, &file) == 0 && file.st_mode & S_IRWXO)
        vg_checkup_note(checkup, subject, VG_DOUBTFUL,
                        "every user of this machine can use %s: run chmod 600 on it", path);
}

/* `service` is NULL for the client's. */
static void check_certificate(vg_checkup *checkup, const char *service, const char *path) {
    const char *subject = vg_arena_printf(checkup->arena, "certificate %s", service ? service : "client");
    const char *remedy = service ? "run `veingate certificate reset`" : "run `veingate certificate renew`";
    vg_identity own;
    vg_status status = vg_identity_check_file(path, &own);
    if (status.code != VG_OK) {
        vg_checkup_note(checkup, subject, VG_BROKEN, "%s", status.message);
        return;
    }
    const char *name = g_str_has_prefix(own.name, "device/") ? vg_service_names[VG_CAPTURE] : own.name;
    int days = (int)((own.expires_us - g_get_real_time()) / G_TIME_SPAN_DAY);
    if (service && (own.role != VG_ROLE_SERVICE || strcmp(name, service) != 0))
        vg_checkup_note(checkup, subject, VG_BROKEN, "%s is that of %s/%s: %s", path, vg_role_name(own.role),
                        own.name, remedy);
    else if (days < SOON_DAYS)
        vg_checkup_note(checkup, subject, VG_DOUBTFUL, "it ends in %d days: %s", days, remedy);
    else
        vg_checkup_note(checkup, subject, VG_FINE, "%s/%s, for %d more days", vg_role_name(own.role),
                        own.name, days);
    check_private(checkup, subject, path);
}

void vg_check_certificates(vg_checkup *checkup) {
    const vg_config *config = checkup->config;
    if (!g_file_test(config->authorities, G_FILE_TEST_IS_REGULAR))
        vg_checkup_note(checkup, "authorities", VG_BROKEN, "%s is missing: copy the site's tls/ca.pem there",
                        config->authorities);
    bool serves = false;
    for (vg_service_id id = 0; id < VG_SERVICE_COUNT; id++)
        if (runs_here(checkup, id)) {
            check_certificate(checkup, vg_service_names[id], config->services[id].identity);
            serves = true;
        }
    if (!serves || g_file_test(config->client_identity, G_FILE_TEST_EXISTS))
        check_certificate(checkup, NULL, config->client_identity);
}

static vg_status fetch_model(vg_work *work, const char *id, const char *kind) {
    vg_span file;
    vg_model *model;
    VG_TRY(vg_model_fetch(work, id, &file));
    return vg_model_of_field(work->arena, vg_field_of_span(file), kind, &model);
}

static void check_sensor(vg_checkup *checkup, vg_work *work, const PbSensor *sensor) {
    const char *subject = vg_arena_printf(checkup->arena, "sensor %s", sensor->name);
    const char *remedy = vg_arena_printf(
        checkup->arena, "then run `veingate --site SITE sensor set %s --liveness MODEL`", sensor->name);
    bool off = sensor->liveness == PB_LIVENESS_MODE_OFF;
    vg_status status = off || !*sensor->model ? vg_ok() : fetch_model(work, sensor->model, VG_LIVENESS_MODEL);
    g_hash_table_add(checkup->sensors, sensor->name);
    if (status.code != VG_OK)
        vg_checkup_note(checkup, subject, VG_BROKEN, "%s: find the model's file, %s", status.message, remedy);
    else if (off || !*sensor->model)
        vg_checkup_note(checkup, subject, off ? VG_DOUBTFUL : VG_BROKEN,
                        "%s: make a model with `veingate train liveness`, %s",
                        off ? "liveness is off, so a printed palm can pass"
                            : "it has no liveness model, so every capture is refused",
                        remedy);
    else if (sensor->liveness == PB_LIVENESS_MODE_OBSERVE)
        vg_checkup_note(
            checkup, subject, VG_DOUBTFUL,
            "liveness is only observed, so a printed palm can pass: enforce it with `veingate sensor set`");
    else if (sensor->simulated_attacks)
        vg_checkup_note(checkup, subject, VG_DOUBTFUL,
                        "its model learned from simulated attacks: add real ones with `veingate record "
                        "--attack`, train again, %s",
                        remedy);
    else
        vg_checkup_note(checkup, subject, VG_FINE, "liveness is enforced, with the model %.12s",
                        sensor->model);
}

/* It only reads, so that a check changes nothing, even in a store that the coordinator would put right. */
static vg_status read_store(vg_checkup *checkup) {
    g_autoptr(vg_site) site = NULL;
    VG_TRY(vg_site_open(checkup->config, checkup->config->store, VG_READ, &site));
    g_auto(vg_work) work = {site, checkup->arena, VG_SYSTEM_CALLER};
    VG_TRY(vg_tx_begin(site->store, VG_READ, work.arena, &work.tx));
    VG_TRY(vg_schema_check(&work.tx));
    VG_TRY(vg_work_load(&work));
    PbListSensorsResponse *list = vg_new(work.arena, PbListSensorsResponse);
    VG_TRY(vg_sensors_list(&work, list));
    vg_checkup_note(checkup, "store", VG_FINE, "it opens with the site's keys");
    vg_status status = fetch_model(&work, work.row.model, VG_PROJECTION_MODEL);
    if (status.code == VG_OK)
        vg_checkup_note(checkup, "projection", VG_FINE, "the model %.12s", work.row.model);
    else
        vg_checkup_note(checkup, "projection", VG_BROKEN, "%s: restore a backup", status.message);
    checkup->sensors = vg_arena_keep(checkup->arena, g_hash_table_new(g_str_hash, g_str_equal),
                                     (GDestroyNotify)g_hash_table_unref);
    for (size_t i = 0; i < list->n_sensors; i++)
        check_sensor(checkup, &work, list->sensors[i]);
    return vg_ok();
}

void vg_check_store(vg_checkup *checkup) {
    if (runs_here(checkup, VG_MATCHER)) {
        g_autoptr(vg_keyring) keys = NULL;
        vg_status status = vg_keyring_open(checkup->config->matcher_keys, &keys);
        if (status.code != VG_OK)
            vg_checkup_note(checkup, "keys", VG_BROKEN, "%s", status.message);
        check_private(checkup, "keys", checkup->config->matcher_keys);
    }
    if (!runs_here(checkup, VG_COORDINATOR))
        return;
    check_private(checkup, "keys", checkup->config->coordinator_keys);
    vg_status status = read_store(checkup);
    if (status.code != VG_OK)
        vg_checkup_note(checkup, "store", VG_BROKEN, "%s", status.message);
}

void vg_check_redis(vg_checkup *checkup) {
    const char *address = checkup->config->redis_address;
    if (!*address)
        return;
    vg_cache *cache = NULL;
    vg_status status = vg_cache_open(checkup->config, &cache);
    if (status.code != VG_OK)
        vg_checkup_note(checkup, "redis", VG_BROKEN, "%s", status.message);
    else if (vg_cache_is_reachable(cache))
        vg_checkup_note(checkup, "redis", VG_FINE, "%s answers", address);
    else
        vg_checkup_note(checkup, "redis", VG_DOUBTFUL,
                        "%s does not answer or refuses the login, so templates come from the store: start "
                        "it, or check [redis]",
                        address);
    vg_cache_close(cache);
}

vg_status vg_checkup_reach(const vg_checkup *checkup, const char *service, const char *address,
                           vg_channel **channel) {
    const vg_config *config = checkup->config;
    const char *identity = runs_here(checkup, VG_COORDINATOR) ? config->services[VG_COORDINATOR].identity
                                                              : config->client_identity;
    VG_TRY(vg_channel_open((vg_channel_options){address, service, identity, config->authorities}, channel));
    return vg_channel_check_health(*channel, HEALTH_MS);
}

/* Only a coordinator's certificate is let in by the workers. */
void vg_check_services(vg_checkup *checkup) {
    bool central = runs_here(checkup, VG_COORDINATOR);
    vg_status statuses[VG_SERVICE_COUNT] = {0};
    int serving = 0;
    for (vg_service_id id = central ? 0 : VG_COORDINATOR; id < VG_SERVICE_COUNT; id++) {
        g_autoptr(vg_channel) channel = NULL;
        const char *address = checkup->config->services[id].address;
        statuses[id] = address ? vg_checkup_reach(checkup, vg_service_names[id], address, &channel) : vg_ok();
        serving += address && statuses[id].code == VG_OK;
    }
    if (central && !serving) {
        vg_checkup_note(checkup, "services", VG_DOUBTFUL, "none answers: start them with `veingate up`");
        return;
    }
    for (vg_service_id id = central ? 0 : VG_COORDINATOR; id < VG_SERVICE_COUNT; id++)
        if (checkup->config->services[id].address)
            vg_checkup_note(checkup, vg_arena_printf(checkup->arena, "service %s", vg_service_names[id]),
                            statuses[id].code ? VG_BROKEN : VG_FINE, "%s",
                            statuses[id].code ? statuses[id].message : "serving");
}
