#include "common/rpc/client.h"

#include "common/rpc/serving.h"
#include "grpc/health/v1/health.pb-c.h"

#include <grpc/support/alloc.h>

struct vg_channel {
    grpc_channel *grpc;
    char *service, *address;
    atomic_bool interrupted;
};

vg_status vg_channel_open(vg_channel_options options, vg_channel **channel) {
    if (!options.address)
        return vg_fail(VG_INVALID_ARGUMENT, "the configuration has no address for the %s service",
                       options.service);
    vg_transport_start();
    grpc_tls_credentials_options *tls;
    VG_TRY(vg_transport_tls(options.identity, options.authorities, &tls));
    g_autofree char *host = vg_service_host(options.service);
    grpc_arg arguments[] = {
        vg_text_argument(GRPC_SSL_TARGET_NAME_OVERRIDE_ARG, host),
        vg_text_argument(GRPC_ARG_DEFAULT_AUTHORITY, host),
        vg_text_argument(GRPC_ARG_LB_POLICY_NAME, options.replicated ? "round_robin" : "pick_first"),
        vg_number_argument(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, VG_INTERNAL_MESSAGE_BYTES),
        /* By default a service that has been down for a while would be tried only every two minutes. */
        vg_number_argument(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100),
        vg_number_argument(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500),
        vg_number_argument(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 500),
        vg_number_argument(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1),
        /* Biometrics go to the configured address, whatever proxy the environment names. */
        vg_number_argument(GRPC_ARG_ENABLE_HTTP_PROXY, 0),
    };
    grpc_channel_credentials *credentials = grpc_tls_credentials_create(tls);
    *channel = g_new(vg_channel, 1);
    **channel = (vg_channel){grpc_channel_create(options.address, credentials,
                                                 &(grpc_channel_args){G_N_ELEMENTS(arguments), arguments}),
                             g_strdup(options.service), g_strdup(options.address)};
    grpc_channel_credentials_release(credentials);
    return vg_ok();
}

void vg_channel_close(vg_channel *channel) {
    if (!channel)
        return;
    grpc_channel_destroy(channel->grpc);
    g_free(channel->service);
    g_free(channel->address);
    g_free(channel);
}

void vg_channel_interrupt(vg_channel *channel) {
    channel->interrupted = true;
}

/* A call in flight. */
typedef struct {
    vg_exchange *exchange;
    const ProtobufCMethodDescriptor *method;
    grpc_call *grpc;
    grpc_byte_buffer *request, *response;
    grpc_metadata_array leading, trailing;
    grpc_status_code code;
    grpc_slice details;
} outgoing;

static void start(outgoing *call, const grpc_op *operations, size_t count) {
    if (grpc_call_start_batch(call->grpc, operations, count, call, NULL) != GRPC_CALL_OK)
        g_error("gRPC refused a batch of operations");
}

static grpc_op receive_message(outgoing *call) {
    return (grpc_op){GRPC_OP_RECV_MESSAGE, .data.recv_message.recv_message = &call->response};
}

static grpc_op receive_status(outgoing *call) {
    return (grpc_op){GRPC_OP_RECV_STATUS_ON_CLIENT,
                     .data.recv_status_on_client = {&call->trailing, &call->code, &call->details}};
}

/* Sends the request and awaits the first response, and for a unary call its status too, all in one batch. */
static void begin(outgoing *call, vg_exchange *exchange, vg_call *parent, grpc_completion_queue *queue,
                  vg_call_shape shape) {
    *call = (outgoing){exchange, exchange->service->methods, .details = grpc_empty_slice()};
    while (call->method->input != ((const ProtobufCMessage *)exchange->request)->descriptor)
        if (++call->method == exchange->service->methods + exchange->service->n_methods)
            g_error("%s has no method for this request", exchange->service->name);
    g_autofree char *path = vg_method_path(exchange->service, call->method);
    grpc_slice method = grpc_slice_from_copied_string(path);
    call->grpc = grpc_channel_create_call(exchange->channel->grpc, parent ? parent->grpc : NULL,
                                          GRPC_PROPAGATE_DEFAULTS, queue, method, NULL,
                                          vg_deadline_in(exchange->timeout_ms), NULL);
    grpc_slice_unref(method);
    call->request = vg_transport_pack(exchange->request);
    grpc_op operations[] = {
        {GRPC_OP_SEND_INITIAL_METADATA},
        {GRPC_OP_SEND_MESSAGE, .data.send_message.send_message = call->request},
        {GRPC_OP_SEND_CLOSE_FROM_CLIENT},
        {GRPC_OP_RECV_INITIAL_METADATA, .data.recv_initial_metadata.recv_initial_metadata = &call->leading},
        receive_message(call),
        receive_status(call),
    };
    start(call, operations, G_N_ELEMENTS(operations) - (shape == VG_STREAMING));
}

/* Waits for one batch of any of the calls. */
static void await_batch(grpc_completion_queue *queue, outgoing *calls, size_t count) {
    enum {
        INTERRUPT_CHECK_MS = 200
    };
    while (grpc_completion_queue_next(queue, vg_deadline_in(INTERRUPT_CHECK_MS), NULL).type !=
           GRPC_OP_COMPLETE)
        for (size_t i = 0; i < count; i++)
            if (calls[i].exchange->channel->interrupted)
                grpc_call_cancel(calls[i].grpc, NULL);
}

static vg_status status_of(const outgoing *call, const vg_call *parent) {
    if (call->code == GRPC_STATUS_OK)
        return vg_ok();
    if (parent)
        VG_TRY(vg_call_check(parent));
    const vg_channel *channel = call->exchange->channel;
    g_autofree char *details =
        g_strndup((const char *)GRPC_SLICE_START_PTR(call->details), GRPC_SLICE_LENGTH(call->details));
    if (call->code == GRPC_STATUS_DEADLINE_EXCEEDED)
        return vg_fail(VG_UNAVAILABLE, "the %s service did not answer within %d ms", channel->service,
                       call->exchange->timeout_ms);
    if (call->code == GRPC_STATUS_UNAVAILABLE && strstr(details, "last error"))
        return vg_fail(VG_UNAVAILABLE,
                       "cannot reach the %s service at %s: is it running, and of this site? (%s)",
                       channel->service, channel->address, details);
    /* Our caller has not gone, so it was the peer that gave up: it is stopping. */
    if (call->code == GRPC_STATUS_CANCELLED)
        return vg_fail(VG_UNAVAILABLE, "the %s service stopped during the call", channel->service);
    return vg_fail((vg_code)call->code, "%s", details);
}

static void end(outgoing *call) {
    grpc_byte_buffer_destroy(call->request);
    grpc_byte_buffer_destroy(call->response);
    grpc_metadata_array_destroy(&call->leading);
    grpc_metadata_array_destroy(&call->trailing);
    grpc_slice_unref(call->details);
    grpc_call_unref(call->grpc);
}

void vg_exchange_all(vg_arena *arena, vg_call *parent, vg_exchange *const *exchanges, size_t count) {
    grpc_completion_queue *queue = grpc_completion_queue_create_for_next(NULL);
    outgoing *calls = vg_arena_array(arena, outgoing, count);
    for (size_t i = 0; i < count; i++)
        begin(&calls[i], exchanges[i], parent, queue, VG_UNARY);
    for (size_t i = 0; i < count; i++)
        await_batch(queue, calls, count);
    for (size_t i = 0; i < count; i++) {
        vg_exchange *exchange = exchanges[i];
        exchange->status = status_of(&calls[i], parent);
        if (exchange->status.code == VG_OK)
            exchange->status =
                vg_transport_unpack(arena, calls[i].method->output, &calls[i].response, &exchange->response);
        end(&calls[i]);
    }
    vg_queue_close(queue);
}

vg_status vg_exchange_one(vg_arena *arena, vg_call *parent, vg_exchange exchange, void *response) {
    vg_exchange_all(arena, parent, (vg_exchange *[]){&exchange}, 1);
    if (response)
        memcpy(response, &exchange.response, sizeof exchange.response);
    return exchange.status;
}

static vg_status read_stream(outgoing *call, grpc_completion_queue *queue,
                             vg_status (*each)(void *, const void *), void *context) {
    for (await_batch(queue, call, 1); call->response; await_batch(queue, call, 1)) {
        g_autoptr(vg_arena) arena = vg_arena_new();
        void *response = NULL;
        VG_TRY(vg_transport_unpack(arena, call->method->output, &call->response, &response));
        VG_TRY(each(context, response));
        start(call, (grpc_op[]){receive_message(call)}, 1);
    }
    start(call, (grpc_op[]){receive_status(call)}, 1);
    await_batch(queue, call, 1);
    return status_of(call, NULL);
}

vg_status vg_exchange_stream(vg_exchange exchange, vg_status (*each)(void *context, const void *response),
                             void *context) {
    grpc_completion_queue *queue = grpc_completion_queue_create_for_next(NULL);
    outgoing call;
    begin(&call, &exchange, NULL, queue, VG_STREAMING);
    vg_status status = read_stream(&call, queue, each, context);
    end(&call);
    vg_queue_close(queue);
    return status;
}

vg_status vg_channel_check_health(vg_channel *channel, int timeout_ms) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    Grpc__Health__V1__HealthCheckRequest request = GRPC__HEALTH__V1__HEALTH_CHECK_REQUEST__INIT;
    const Grpc__Health__V1__HealthCheckResponse *health;
    VG_TRY(vg_exchange_one(
        arena, NULL, (vg_exchange){channel, &grpc__health__v1__health__descriptor, &request, timeout_ms},
        &health));
    if (health->status != GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__SERVING)
        return vg_fail(VG_UNAVAILABLE, "the %s service is stopping", channel->service);
    return vg_ok();
}
