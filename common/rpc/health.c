/* The standard health service. */
#include "common/rpc/serving.h"

#include "grpc/health/v1/health.pb-c.h"

static bool serves(vg_call *call, const char *service) {
    return !*service || g_strv_contains(vg_server_services(call->server, call->arena), service);
}

#define HEALTH(name) GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__##name

static vg_status check_health(vg_call *call, const void *request, void *response) {
    if (!serves(call, ((const Grpc__Health__V1__HealthCheckRequest *)request)->service))
        return vg_fail(VG_NOT_FOUND, "this server has no such service");
    ((Grpc__Health__V1__HealthCheckResponse *)response)->status =
        call->server->draining ? HEALTH(NOT_SERVING) : HEALTH(SERVING);
    return vg_ok();
}

/* Health changes once, when the server stops; the stream then ends with UNAVAILABLE. */
static vg_status watch_health(vg_call *call, const void *request, void *response) {
    bool known = serves(call, ((const Grpc__Health__V1__HealthCheckRequest *)request)->service);
    ((Grpc__Health__V1__HealthCheckResponse *)response)->status =
        known ? HEALTH(SERVING) : HEALTH(SERVICE_UNKNOWN);
    VG_TRY(vg_call_send(call, response));
    for (;;) {
        g_usleep(G_USEC_PER_SEC / 10);
        VG_TRY(vg_call_check(call));
    }
}

const vg_route vg_health_routes[] = {
    {&grpc__health__v1__health__descriptor, "Check", 0, check_health, VG_INSTANT},
    {&grpc__health__v1__health__descriptor, "Watch", 0, watch_health, VG_STREAMING},
    {0},
};
