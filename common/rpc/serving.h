/* The insides of a server and its calls. Private to this folder.
 *
 * Every thread polls one completion queue, and the thread that receives a request runs its handler, so an
 * unloaded server hands nothing from thread to thread. There is one thread more than may run handlers: it
 * keeps polling, to queue or refuse what arrives meanwhile. */
#pragma once

#include "common/base/lock.h"
#include "common/rpc/quota.h"
#include "common/rpc/server.h"
#include "common/rpc/trace.h"
#include "common/rpc/transport.h"

#include <stdatomic.h>

/* What the completion queue hands back. */
typedef struct {
    void (*done)(void *owner, bool succeeded);
    void *owner;
} vg_tag;

typedef struct {
    vg_route route;
    const ProtobufCMethodDescriptor *descriptor;
} vg_method;

struct vg_server {
    const vg_service *service;
    void *state;
    grpc_server *grpc;
    grpc_completion_queue *queue;
    GHashTable *methods; /* path to vg_method */
    GPtrArray *threads;
    int most_running, most_admitted;
    bool is_public, logs_all_calls;
    atomic_bool draining;
    atomic_size_t held; /* the memory of its large requests */

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t changed;
    GHashTable *identities; /* certificate to vg_identity, since parsing one costs more than a call */
    GHashTable *quotas;
    GQueue waiting;
    int running, admitted, streams, calls;
    double usual_seconds; /* a moving mean of what a unary handler takes */
    bool shut_down;
};

struct vg_call {
    vg_server *server;
    grpc_call *grpc;
    grpc_call_details details;
    grpc_metadata_array metadata;
    const vg_method *method;
    vg_identity caller;
    vg_trace trace;
    gint64 arrived;
    grpc_metadata request_id; /* sent back to the caller */
    vg_arena *arena;
    grpc_byte_buffer *received;
    int *slot; /* the server's count that this call is in */
    vg_quota *quota;
    vg_tag step, closed;
    atomic_int references;
    int cancelled_flag;
    atomic_bool cancelled;
    bool sent_metadata;
    pthread_cond_t stepped; /* a stream's thread waits here for step_result, under the server's lock */
    int step_result;
};

/* Asks gRPC for one more incoming call, unless the server is draining. */
void vg_call_expect(vg_server *server);

/* The names of the services that have a route, in the arena and ending in NULL. */
const char **vg_server_services(const vg_server *server, vg_arena *arena);

/* Every server has these, and fills in their callers. */
extern const vg_route vg_health_routes[], vg_reflection_routes[];
