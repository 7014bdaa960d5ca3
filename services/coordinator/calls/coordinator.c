#include "services/coordinator/calls/coordinator.h"

#include "common/log/log.h"
#include "common/store/schema.h"
#include "services/coordinator/calls/jobs.h"

enum {
    JOB_INTERVAL_MS = 1000,
    SURVEY_INTERVAL_MS = 5000,
    SURVEY_MS_A_DEVICE = 3 /* so that a large site's health checks stay a small load */
};

static vg_status prepare_store(vg_site *site) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    g_auto(vg_work) work = {site, arena, VG_SYSTEM_CALLER};
    VG_TRY(vg_tx_begin(site->store, VG_WRITE, arena, &work.tx));
    VG_TRY(vg_schema_migrate(&work.tx));
    VG_TRY(vg_tx_commit(&work.tx));
    /* The last run may have ended between an erasure and its scrub. */
    site->needs_scrub = true;
    return vg_work_begin(&work, VG_READ);
}

static vg_status open_channels(vg_coordinator *coordinator, const vg_config *config) {
    vg_channel_options options = {.identity = config->services[VG_COORDINATOR].identity,
                                  .authorities = config->authorities,
                                  .replicated = true};
    for (int id = VG_PREPROCESS; id <= VG_MATCHER; id++) {
        options.address = config->services[id].address;
        options.service = vg_service_names[id];
        VG_TRY(vg_channel_open(options, &coordinator->workers[id]));
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, config->devices);
    for (const vg_device_config *device; g_hash_table_iter_next(&each, NULL, (void **)&device);) {
        g_autofree char *service = g_strconcat("device/", device->name, NULL);
        vg_channel *channel;
        VG_TRY(vg_channel_open(
            (vg_channel_options){device->address, service, .like = coordinator->workers[VG_MATCHER]},
            &channel));
        g_hash_table_insert(coordinator->cameras, (char *)device->name, channel);
    }
    return vg_ok();
}

static bool run_job(vg_coordinator *coordinator, const char *name, vg_job *job, vg_code *last_fault) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    g_auto(vg_request) request = {coordinator, arena, {coordinator->site, arena, VG_SYSTEM_CALLER}};
    bool more = false;
    vg_status status = job(&request, &more);
    if (status.code != VG_OK && status.code != *last_fault)
        vg_log(VG_LOG_ERROR, "%s will be tried again: %s", name, status.message);
    *last_fault = status.code;
    return more && status.code == VG_OK;
}

static bool keep_house(void *coordinator) {
    return run_job(coordinator, "housekeeping", vg_housekeeping_step,
                   &((vg_coordinator *)coordinator)->housekeeping_fault);
}

static bool upgrade(void *coordinator) {
    return run_job(coordinator, "the model change", vg_upgrade_step,
                   &((vg_coordinator *)coordinator)->upgrade_fault);
}

static bool survey(void *coordinator) {
    return run_job(coordinator, "the survey of doors", vg_survey_step,
                   &((vg_coordinator *)coordinator)->survey_fault);
}

vg_status vg_coordinator_open(const vg_config *config, void **state) {
    vg_coordinator *coordinator = *state = g_new(vg_coordinator, 1);
    *coordinator = (vg_coordinator){
        .cameras = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)vg_channel_close),
        .enrolling = PTHREAD_MUTEX_INITIALIZER};
    VG_TRY(vg_site_open(config, config->store, VG_WRITE, &coordinator->site));
    VG_TRY(prepare_store(coordinator->site));
    VG_TRY(open_channels(coordinator, config));
    coordinator->housekeeper = vg_ticker_start("housekeeping", JOB_INTERVAL_MS, keep_house, coordinator);
    coordinator->upgrader = vg_ticker_start("upgrade", JOB_INTERVAL_MS, upgrade, coordinator);
    if (*config->services[VG_COORDINATOR].monitor)
        coordinator->surveyor = vg_ticker_start(
            "survey", SURVEY_INTERVAL_MS + SURVEY_MS_A_DEVICE * (int)g_hash_table_size(config->devices),
            survey, coordinator);
    return vg_ok();
}

void vg_coordinator_close(void *state) {
    vg_coordinator *coordinator = state;
    /* Training may take minutes, and resumes at the next start. */
    for (int id = 0; id < VG_SERVICE_COUNT; id++)
        if (coordinator->workers[id])
            vg_channel_interrupt(coordinator->workers[id]);
    GHashTableIter each;
    g_hash_table_iter_init(&each, coordinator->cameras);
    for (void *camera; g_hash_table_iter_next(&each, NULL, &camera);)
        vg_channel_interrupt(camera);
    vg_ticker_stop(coordinator->surveyor);
    vg_ticker_stop(coordinator->upgrader);
    vg_ticker_stop(coordinator->housekeeper);
    for (int id = 0; id < VG_SERVICE_COUNT; id++)
        vg_channel_close(coordinator->workers[id]);
    g_hash_table_unref(coordinator->cameras);
    vg_site_close(coordinator->site);
    g_free(coordinator);
}
