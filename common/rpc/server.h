/* Serving RPCs over mutual TLS, with bounded queues, health, reflection and a clean drain. */
#pragma once

#include "common/config/config.h"
#include "common/message/message.h"
#include "common/pki/identity.h"

/* One call being served. */
typedef struct vg_call vg_call;

/* Who may make a call. An RPC without a route, or with no caller in it, is denied to all. */
enum {
    VG_ADMINISTRATORS = 1 << VG_ROLE_ADMINISTRATOR,
    VG_ENROLLERS = 1 << VG_ROLE_ENROLLER,
    VG_DOORS = 1 << VG_ROLE_DOOR,
    VG_AUDITORS = 1 << VG_ROLE_AUDITOR,
    VG_COORDINATORS = 1 << VG_ROLE_SERVICE, /* no other service ever calls anyone */
    VG_CLIENTS = VG_ADMINISTRATORS | VG_ENROLLERS | VG_DOORS | VG_AUDITORS,
};

typedef enum {
    VG_UNARY,
    VG_STREAMING, /* answers through vg_call_send, on a thread of its own */
    VG_INSTANT,   /* unary, and too cheap to queue or refuse: it is answered however busy the server is */
} vg_call_shape;

/* Fills in the response, from the call's arena. Both messages are of the types that the proto gives. */
typedef vg_status vg_handler(vg_call *call, const void *request, void *response);

typedef struct {
    const ProtobufCServiceDescriptor *service; /* NULL ends a list of routes */
    const char *method;
    unsigned callers;
    vg_handler *handler;
    vg_call_shape shape;
} vg_route;

/* One of the six services. */
typedef struct {
    const vg_route *routes;
    vg_status (*open)(const vg_config *config, void **state);
    void (*close)(void *state); /* also after an `open` that failed with *state set */
    int threads;                /* by default; 0 is for one a processor */
} vg_service;

typedef struct vg_server vg_server;

/* Opens the service and starts answering. The configuration must outlive the server. */
VG_MUST_USE vg_status vg_server_start(const vg_config *config, vg_service_id id, const vg_service *service,
                                      vg_server **server);

/* Refuses new calls, lets running ones finish for up to 10 s, ends streams with UNAVAILABLE, and frees all.
 */
void vg_server_stop(vg_server *server);

vg_arena *vg_call_arena(vg_call *call);
void *vg_call_state(const vg_call *call); /* what the service's `open` made */
const vg_identity *vg_call_caller(const vg_call *call);

/* Fails if there is no point in going on: the caller has gone or, for a stream, the server is stopping. */
VG_MUST_USE vg_status vg_call_check(const vg_call *call);

/* Sends one message of a stream. It waits for a slow reader, which holds up no other call. */
VG_MUST_USE vg_status vg_call_send(vg_call *call, const void *response);

/* The next request of a two-way stream, in `arena`; NULL after the last. `request` points to a message
 * pointer. */
VG_MUST_USE vg_status vg_call_receive(vg_call *call, vg_arena *arena, void *request);
