/* The insides of a channel and its calls. Private to this folder. */
#pragma once

#include "common/base/ticker.h"
#include "common/rpc/client.h"
#include "common/rpc/serving.h"

/* One process that answers for the service. Counted references keep it for the calls that are using it. */
typedef struct {
    grpc_channel *grpc;
    char *target;
    atomic_int busy;      /* calls in flight */
    atomic_int abandoned; /* those of them that were given up, and that gRPC has not let go of */
    atomic_bool suspect;  /* it failed or fell silent, and has not answered since */
    _Atomic gint64 last_answer;
} vg_replica;

void vg_replica_unref(void *replica);

struct vg_channel {
    char *service, *address;
    const char *stage; /* for metrics */
    grpc_channel_credentials *credentials;
    bool owns_credentials;
    atomic_bool interrupted;
    vg_ticker *minder; /* follows DNS and asks after suspects; NULL unless replicated */
    gint64 resolved_at;
    bool resolving_failed;
    pthread_mutex_t lock; /* guards all below */
    GPtrArray *replicas;
    guint turn;
};

/* A reference to the least busy replica that is not among `tried`, or NULL. It is a suspect only if there is
 * no other and that is allowed. */
vg_replica *vg_channel_pick(vg_channel *channel, vg_replica *const *tried, size_t count, bool allow_suspect);

/* One call to one replica. It is the tag of its own batches. */
typedef struct {
    vg_replica *replica;
    void *owner;
    grpc_call *grpc;
    grpc_byte_buffer *request, *response;
    grpc_metadata trace[2];
    size_t trace_count;
    grpc_metadata_array leading, trailing;
    grpc_status_code code;
    grpc_slice details;
} vg_outgoing;

/* The method that takes the exchange's type of request. */
const ProtobufCMethodDescriptor *vg_exchange_method(const vg_exchange *exchange);

/* Sends the request and awaits the first response, and for a unary call its status too, all in one batch. */
vg_outgoing *vg_outgoing_begin(const vg_exchange *exchange, vg_replica *replica, const vg_call *parent,
                               gpr_timespec deadline, grpc_completion_queue *queue, vg_call_shape shape);
vg_status vg_outgoing_status(const vg_outgoing *call, const vg_exchange *exchange);
void vg_outgoing_free(vg_outgoing *call);

/* What an exchange fails with when its time is up. */
vg_status vg_exchange_silence(const vg_exchange *exchange);
