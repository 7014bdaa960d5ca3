#include "services/coordinator/service.h"

#include "services/coordinator/calls/routes.h"

#define DEFINE_ENTRY(service, rpc, handler, callers, access, shape)                                          \
    static vg_status serve_##rpc(vg_call *call, const void *in, void *out) {                                 \
        g_auto(vg_request) request = {0};                                                                    \
        vg_status status = vg_request_start(&request, call, access, in, out);                                \
        return vg_request_finish(&request, status.code == VG_OK ? handler(&request, in, out) : status);      \
    }
VG_COORDINATOR_ROUTES(DEFINE_ENTRY)

#define ROUTE(service, rpc, handler, callers, access, shape)                                                 \
    {&Pb##service##Service_type, #rpc, callers, serve_##rpc, shape},
static const vg_route ROUTES[] = {VG_COORDINATOR_ROUTES(ROUTE){0}};

/* Its threads mostly wait for workers and for the disk. */
const vg_service vg_coordinator_service = {ROUTES, vg_coordinator_open, vg_coordinator_close, .threads = 32};
