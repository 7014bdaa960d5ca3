/* `veingate serve` and `veingate up`: one service, or all six. */
#include "cli/shell/command.h"
#include "cli/shell/process.h"
#include "cli/site/folder.h"
#include "cli/site/supervisor.h"
#include "common/log/log.h"
#include "common/metrics/metrics.h"
#include "common/metrics/monitor.h"
#include "services/capture/service.h"
#include "services/coordinator/service.h"
#include "services/feature/service.h"
#include "services/liveness/service.h"
#include "services/matcher/service.h"
#include "services/preprocess/service.h"

#include <malloc.h>
#include <sys/resource.h>

static const vg_service *const SERVICES[VG_SERVICE_COUNT] = {&vg_capture_service,  &vg_preprocess_service,
                                                             &vg_liveness_service, &vg_feature_service,
                                                             &vg_matcher_service,  &vg_coordinator_service};

static void say_ready(const vg_cli *cli) {
    vg_cli_print(cli, json_pack("{sb}", "ready", true), "ready");
}

static void prepare_process(void) {
    /* A core dump would hold keys and palms. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* A write past a file size limit then fails as one to a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
    /* Each of malloc's arenas keeps its own spare memory. */
    mallopt(M_ARENA_MAX, (int)vg_processor_count());
}

/* The file is read at each scrape, since it may be replaced while the service runs. */
static void record_expiry(const void *identity_path) {
    vg_identity identity;
    bool usable = vg_identity_check_file(identity_path, &identity).code == VG_OK;
    vg_record(VG_METRIC_OWN_EXPIRY, usable ? (double)identity.expires_us / G_USEC_PER_SEC : 0);
}

static vg_status serve_until_stopped(const vg_cli *cli, const vg_config *config, vg_service_id id) {
    const vg_service_config *settings = &config->services[id];
    sigset_t stop = vg_hold_stop_signals();
    prepare_process();
    vg_log_start(vg_service_names[id]);
    g_autoptr(vg_monitor) monitor = NULL;
    if (*settings->monitor)
        VG_TRY(vg_monitor_start(vg_service_names[id], settings->monitor, record_expiry, settings->identity,
                                &monitor));
    vg_server *server;
    VG_TRY(vg_server_start(config, id, SERVICES[id], &server));
    vg_monitor_set_ready(monitor, true);
    say_ready(cli);

    int signal_number;
    sigwait(&stop, &signal_number);
    vg_monitor_set_ready(monitor, false);
    /* Calls keep coming until DNS and load balancers have caught up. A second signal cuts the wait short. */
    gint64 delay_us = (gint64)(settings->drain_delay_seconds * G_USEC_PER_SEC);
    sigtimedwait(&stop, NULL,
                 &(struct timespec){delay_us / G_USEC_PER_SEC, delay_us % G_USEC_PER_SEC * 1000});
    vg_server_stop(server);
    return vg_ok();
}

static vg_status serve(vg_cli *cli) {
    char *path = NULL;
    const GOptionEntry options[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &path, "The site's " VG_CONFIG_FILE, "FILE"}, {0}};
    VG_TRY(vg_cli_parse(cli, options, 1, 1));
    int id = 0;
    while (id < VG_SERVICE_COUNT && strcmp(cli->words[0], vg_service_names[id]) != 0)
        id++;
    if (id == VG_SERVICE_COUNT)
        return vg_cli_misuse(cli, "ROLE is capture, preprocess, liveness, feature, matcher or coordinator");
    if (!path)
        return vg_cli_misuse(cli, "--config is missing");
    g_autoptr(vg_config) config = NULL;
    VG_TRY(vg_config_read(path, &config));
    return serve_until_stopped(cli, config, (vg_service_id)id);
}

static vg_status up(vg_cli *cli) {
    VG_TRY(vg_cli_parse(cli, NULL, cli->site ? 0 : 1, 1));
    g_autoptr(vg_config) config = NULL;
    VG_TRY(vg_folder_config(cli->count ? cli->words[0] : cli->site, &config));
    vg_hold_stop_signals();
    g_auto(vg_supervisor) services = {0};
    VG_TRY(vg_supervisor_start(&services, config->path));
    say_ready(cli);
    vg_supervisor_watch(&services);
    return vg_ok();
}

const vg_command vg_commands_serve[] = {
    {"up", "DIR", "Run all six services on this machine; prints \"ready\" once serving", up},
    {"serve", "ROLE --config FILE", "Run one service, until SIGTERM drains it", serve},
    {0},
};
