/* One call to one replica, and streams, which are never tried on another. */
#include "common/rpc/calling.h"

const ProtobufCMethodDescriptor *vg_exchange_method(const vg_exchange *exchange) {
    const ProtobufCServiceDescriptor *service = exchange->service;
    for (unsigned i = 0; i < service->n_methods; i++)
        if (service->methods[i].input == ((const ProtobufCMessage *)exchange->request)->descriptor)
            return &service->methods[i];
    g_error("%s has no method for this request", service->name);
}

static void start(vg_outgoing *call, const grpc_op *operations, size_t count) {
    if (grpc_call_start_batch(call->grpc, operations, count, call, NULL) != GRPC_CALL_OK)
        g_error("gRPC refused a batch of operations");
}

static grpc_op receive_message(vg_outgoing *call) {
    return (grpc_op){GRPC_OP_RECV_MESSAGE, .data.recv_message.recv_message = &call->response};
}

static grpc_op receive_status(vg_outgoing *call) {
    return (grpc_op){GRPC_OP_RECV_STATUS_ON_CLIENT,
                     .data.recv_status_on_client = {&call->trailing, &call->code, &call->details}};
}

vg_outgoing *vg_outgoing_begin(const vg_exchange *exchange, vg_replica *replica, const vg_call *parent,
                               gpr_timespec deadline, grpc_completion_queue *queue, vg_call_shape shape) {
    g_autofree char *path = vg_method_path(exchange->service, vg_exchange_method(exchange));
    grpc_slice method = grpc_slice_from_copied_string(path);
    vg_outgoing *call = g_new(vg_outgoing, 1);
    /* gRPC is not told of the parent: a call stuck on a frozen peer would then keep our server from stopping.
     */
    *call = (vg_outgoing){
        g_atomic_rc_box_acquire(replica),
        .grpc = grpc_channel_create_call(replica->grpc, NULL, 0, queue, method, NULL, deadline, NULL),
        vg_transport_pack(exchange->request), .details = grpc_empty_slice()};
    grpc_slice_unref(method);
    replica->busy++;
    call->trace_count = parent ? vg_trace_pass_on(&parent->trace, call->trace) : 0;
    grpc_op operations[] = {
        {GRPC_OP_SEND_INITIAL_METADATA, exchange->await_connection ? GRPC_INITIAL_METADATA_WAIT_FOR_READY : 0,
         .data.send_initial_metadata = {call->trace_count, call->trace}},
        {GRPC_OP_SEND_MESSAGE, .data.send_message.send_message = call->request},
        {GRPC_OP_SEND_CLOSE_FROM_CLIENT},
        {GRPC_OP_RECV_INITIAL_METADATA, .data.recv_initial_metadata.recv_initial_metadata = &call->leading},
        receive_message(call),
        receive_status(call),
    };
    start(call, operations, G_N_ELEMENTS(operations) - (shape == VG_STREAMING));
    return call;
}

vg_status vg_exchange_silence(const vg_exchange *exchange) {
    return vg_fail(VG_UNAVAILABLE, "the %s service did not answer within %d ms: try again, and see its log",
                   exchange->channel->service, exchange->timeout_ms);
}

vg_status vg_outgoing_status(const vg_outgoing *call, const vg_exchange *exchange) {
    if (call->code == GRPC_STATUS_OK)
        return vg_ok();
    const vg_channel *channel = exchange->channel;
    g_autofree char *details =
        g_strndup((const char *)GRPC_SLICE_START_PTR(call->details), GRPC_SLICE_LENGTH(call->details));
    if (call->code == GRPC_STATUS_DEADLINE_EXCEEDED)
        return vg_exchange_silence(exchange);
    if (call->code == GRPC_STATUS_UNAVAILABLE && strstr(details, "last error"))
        return vg_fail(VG_UNAVAILABLE,
                       "cannot reach the %s service at %s: is it running, and of this site? `veingate up` "
                       "starts a site, and `veingate doctor` checks one (%s)",
                       channel->service, channel->address, details);
    /* Our caller has not gone, so it was the peer that gave up: it is stopping. */
    if (call->code == GRPC_STATUS_CANCELLED)
        return vg_fail(VG_UNAVAILABLE, "the %s service stopped during the call: try again, and see its log",
                       channel->service);
    return vg_fail((vg_code)call->code, "%s", details);
}

void vg_outgoing_free(vg_outgoing *call) {
    grpc_byte_buffer_destroy(call->request);
    grpc_byte_buffer_destroy(call->response);
    for (size_t i = 0; i < call->trace_count; i++)
        grpc_slice_unref(call->trace[i].value);
    grpc_metadata_array_destroy(&call->leading);
    grpc_metadata_array_destroy(&call->trailing);
    grpc_slice_unref(call->details);
    grpc_call_unref(call->grpc);
    call->replica->busy--;
    vg_replica_unref(call->replica);
    g_free(call);
}

static void await_batch(grpc_completion_queue *queue, vg_outgoing *call, const vg_channel *channel) {
    enum {
        INTERRUPT_CHECK_MS = 200
    };
    while (grpc_completion_queue_next(queue, vg_deadline_in(INTERRUPT_CHECK_MS), NULL).type !=
           GRPC_OP_COMPLETE)
        if (channel->interrupted)
            grpc_call_cancel(call->grpc, NULL);
}

static vg_status read_stream(vg_outgoing *call, const vg_exchange *exchange, grpc_completion_queue *queue,
                             vg_status (*each)(void *, const void *), void *context) {
    for (await_batch(queue, call, exchange->channel); call->response;
         await_batch(queue, call, exchange->channel)) {
        g_autoptr(vg_arena) arena = vg_arena_new();
        void *response = NULL;
        VG_TRY(vg_transport_unpack(arena, vg_exchange_method(exchange)->output, &call->response, NULL,
                                   &response));
        VG_TRY(each(context, response));
        start(call, (grpc_op[]){receive_message(call)}, 1);
    }
    start(call, (grpc_op[]){receive_status(call)}, 1);
    await_batch(queue, call, exchange->channel);
    return vg_outgoing_status(call, exchange);
}

vg_status vg_exchange_stream(vg_exchange exchange, vg_status (*each)(void *context, const void *response),
                             void *context) {
    vg_replica *replica = vg_channel_pick(exchange.channel, NULL, 0, true);
    if (!replica)
        return vg_exchange_silence(&exchange);
    grpc_completion_queue *queue = grpc_completion_queue_create_for_next(NULL);
    vg_outgoing *call =
        vg_outgoing_begin(&exchange, replica, NULL, vg_deadline_in(exchange.timeout_ms), queue, VG_STREAMING);
    vg_replica_unref(replica);
    vg_status status = read_stream(call, &exchange, queue, each, context);
    vg_outgoing_free(call);
    vg_queue_close(queue);
    return status;
}
