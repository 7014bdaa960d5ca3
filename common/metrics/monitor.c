#include "common/metrics/monitor.h"

#include "common/config/config.h"
#include "common/metrics/metrics.h"

#include <microhttpd.h>
#include <netdb.h>
#include <stdatomic.h>

enum {
    MOST_CONNECTIONS = 256,
    IDLE_SECONDS = 5
};

struct vg_monitor {
    void (*refresh)(const void *context);
    const void *context;
    atomic_bool ready;
    struct MHD_Daemon *http;
};

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned code, const char *text) {
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    enum MHD_Result result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, G_GNUC_UNUSED const char *version,
                                  G_GNUC_UNUSED const char *body, G_GNUC_UNUSED size_t *size,
                                  G_GNUC_UNUSED void **state) {
    vg_monitor *monitor = context;
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "use GET\n");
    if (!strcmp(path, "/healthz"))
        return reply(connection, MHD_HTTP_OK, "alive\n");
    if (!strcmp(path, "/readyz"))
        return monitor->ready ? reply(connection, MHD_HTTP_OK, "ready\n")
                              : reply(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "starting or draining\n");
    if (strcmp(path, "/metrics") != 0)
        return reply(connection, MHD_HTTP_NOT_FOUND, "there are /metrics, /healthz and /readyz\n");
    vg_record(VG_METRIC_READY, monitor->ready);
    monitor->refresh(monitor->context);
    g_autofree char *text = vg_metrics_text();
    return reply(connection, MHD_HTTP_OK, text);
}

vg_status vg_monitor_start(const char *service, const char *address, void (*refresh)(const void *context),
                           const void *context, vg_monitor **started) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    const char *host;
    int port;
    VG_TRY(vg_within("monitor", vg_split_address(arena, address, &host, &port)));
    struct addrinfo *found;
    int failure = getaddrinfo(host, vg_arena_printf(arena, "%d", port),
                              &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure)
        return vg_fail(VG_INVALID_ARGUMENT, "monitor: cannot resolve %s: %s; check the setting", host,
                       gai_strerror(failure));
    vg_arena_keep(arena, found, (GDestroyNotify)freeaddrinfo);

    vg_metrics_start(service);
    g_autofree vg_monitor *monitor = g_new(vg_monitor, 1);
    *monitor = (vg_monitor){refresh, context};
    unsigned flags = MHD_USE_AUTO_INTERNAL_THREAD | (found->ai_family == AF_INET6 ? MHD_USE_DUAL_STACK : 0);
    monitor->http =
        MHD_start_daemon(flags, (uint16_t)port, NULL, NULL, on_request, monitor, MHD_OPTION_SOCK_ADDR,
                         found->ai_addr, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!monitor->http)
        return vg_fail(VG_UNAVAILABLE, "monitor: cannot listen on %s: is the port taken?", address);
    *started = g_steal_pointer(&monitor);
    return vg_ok();
}

void vg_monitor_set_ready(vg_monitor *monitor, bool ready) {
    if (monitor)
        monitor->ready = ready;
}

void vg_monitor_stop(vg_monitor *monitor) {
    if (monitor)
        MHD_stop_daemon(monitor->http);
    g_free(monitor);
}
