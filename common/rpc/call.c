/* The life of one served call: arrival, admission, its handler, and its status. */
#include "common/rpc/serving.h"

#include "common/log/log.h"
#include "common/metrics/metrics.h"

#include <grpc/support/alloc.h>

enum {
    MOST_STREAMS = 256,
    MOST_IDENTITIES = 20000,
    STEP_PENDING = -1
};

static void release(void *owner, G_GNUC_UNUSED bool succeeded) {
    vg_call *call = owner;
    if (--call->references)
        return;
    vg_server *server = call->server;
    if (call->grpc)
        grpc_call_unref(call->grpc);
    grpc_byte_buffer_destroy(call->received);
    grpc_call_details_destroy(&call->details);
    grpc_metadata_array_destroy(&call->metadata);
    grpc_slice_unref(call->request_id.value);
    vg_arena_free(call->arena);
    g_free(call);
    VG_HOLD(&server->lock);
    if (--server->calls == 0)
        pthread_cond_broadcast(&server->changed);
}

static void start(vg_call *call, const grpc_op *operations, size_t count, vg_tag *tag,
                  void (*done)(void *, bool)) {
    *tag = (vg_tag){done, call};
    if (grpc_call_start_batch(call->grpc, operations, count, tag, NULL) != GRPC_CALL_OK)
        g_error("gRPC refused a batch of operations");
}

/* Metadata goes with the first message or with the status: gRPC retries no call that has had it alone. */
static size_t begin_reply(vg_call *call, grpc_op *operations, grpc_byte_buffer *message) {
    size_t count = 0;
    if (!call->sent_metadata)
        operations[count++] =
            (grpc_op){GRPC_OP_SEND_INITIAL_METADATA,
                      .data.send_initial_metadata = {call->server->is_public, &call->request_id}};
    call->sent_metadata = true;
    if (message)
        operations[count++] = (grpc_op){GRPC_OP_SEND_MESSAGE, .data.send_message.send_message = message};
    return count;
}

static void leave_slot(vg_call *call) {
    VG_HOLD(&call->server->lock);
    if (call->slot)
        --*call->slot;
    vg_quota_return(call->quota);
}

static void report(const vg_call *call, vg_status status) {
    const char *method = call->method ? call->method->route.method : "unknown",
               *code = vg_code_name(status.code);
    double seconds = vg_seconds_since(call->arrived);
    vg_record(VG_METRIC_CALLS, 1, method, code);
    if (call->slot == &call->server->admitted)
        vg_record(VG_METRIC_CALL_SECONDS, seconds, method);
    bool fault = status.code == VG_INTERNAL || status.code == VG_DATA_LOSS || status.code == VG_UNAVAILABLE;
    if (fault || call->trace.sampled || call->server->logs_all_calls)
        vg_log_call(&(vg_logged_call){call->trace.id, call->trace.span, method, code,
                                      fault ? status.message : NULL, seconds});
}

static void finish(vg_call *call, vg_status status, const void *response) {
    report(call, status);
    leave_slot(call);
    grpc_byte_buffer *message = response && status.code == VG_OK ? vg_transport_pack(response) : NULL;
    vg_arena_keep(call->arena, message, (GDestroyNotify)grpc_byte_buffer_destroy);
    grpc_slice details = grpc_slice_from_static_string(vg_arena_text(call->arena, status.message));
    grpc_op operations[3];
    size_t count = begin_reply(call, operations, message);
    operations[count++] = (grpc_op){GRPC_OP_SEND_STATUS_FROM_SERVER,
                                    .data.send_status_from_server = {.status = (grpc_status_code)status.code,
                                                                     .status_details = &details}};
    start(call, operations, count, &call->step, release);
}

static void run_handler(vg_call *call) {
    const vg_method *method = call->method;
    void *request = NULL, *response = vg_message_new(call->arena, method->descriptor->output);
    vg_log_set_request(call->trace.id);
    vg_status status = vg_call_check(call);
    if (status.code == VG_OK)
        status = vg_transport_unpack(call->arena, method->descriptor->input, &call->received,
                                     &call->server->held, &request);
    if (status.code == VG_OK)
        status = method->route.handler(call, request, response);
    vg_log_set_request(NULL);
    finish(call, status, method->route.shape == VG_STREAMING ? NULL : response);
}

static void *run_stream(void *call) {
    run_handler(call);
    return NULL;
}

/* The call that this thread should run next, given one that has just arrived or none. */
static vg_call *next_to_run(vg_server *server, vg_call *arrived) {
    VG_HOLD(&server->lock);
    if (arrived)
        g_queue_push_tail(&server->waiting, arrived);
    else
        server->running--;
    vg_call *next = server->running < server->most_running ? g_queue_pop_head(&server->waiting) : NULL;
    server->running += next != NULL;
    vg_record(VG_METRIC_CALLS_RUNNING, server->running);
    vg_record(VG_METRIC_CALLS_WAITING, server->waiting.length);
    return next;
}

/* One long call, an import say, must not pass for a slow service. */
static void run_timed(vg_server *server, vg_call *call) {
    gint64 started = g_get_monotonic_time();
    run_handler(call);
    double seconds = vg_seconds_since(started);
    VG_HOLD(&server->lock);
    server->usual_seconds += (MIN(seconds, 1) - server->usual_seconds) / 32;
}

static void on_request(void *owner, bool succeeded) {
    vg_call *call = owner;
    vg_server *server = call->server;
    if (!succeeded)
        finish(call, vg_fail(VG_CANCELLED, "the request did not arrive"), NULL);
    else if (call->method->route.shape == VG_STREAMING)
        g_thread_unref(g_thread_new("stream", run_stream, call));
    else if (call->method->route.shape == VG_INSTANT)
        run_handler(call);
    else
        for (vg_call *next = next_to_run(server, call); next; next = next_to_run(server, NULL))
            run_timed(server, next);
}

static vg_status identify_caller(vg_call *call) {
    grpc_auth_context *context = grpc_call_auth_context(call->grpc);
    grpc_auth_property_iterator properties =
        grpc_auth_context_find_properties_by_name(context, GRPC_X509_PEM_CERT_PROPERTY_NAME);
    const grpc_auth_property *found = grpc_auth_property_iterator_next(&properties);
    g_autofree char *pem = found ? g_strndup(found->value, found->value_length) : g_strdup("");
    grpc_auth_context_release(context);

    VG_HOLD(&call->server->lock);
    GHashTable *known = call->server->identities;
    const vg_identity *identity = g_hash_table_lookup(known, pem);
    if (identity) {
        call->caller = *identity;
        return vg_ok();
    }
    VG_TRY(vg_identity_read(pem, &call->caller));
    if (g_hash_table_size(known) >= MOST_IDENTITIES)
        g_hash_table_remove_all(known);
    g_hash_table_insert(known, g_steal_pointer(&pem), g_memdup2(&call->caller, sizeof call->caller));
    return vg_ok();
}

static vg_status authorise(vg_call *call) {
    char *path = vg_arena_keep(call->arena, grpc_slice_to_c_string(call->details.method), gpr_free);
    if (!(call->method = g_hash_table_lookup(call->server->methods, path)))
        return vg_fail(
            VG_UNIMPLEMENTED,
            "this service has no method %s: check the address and the name; reflection lists those it has",
            path);
    VG_TRY(identify_caller(call));
    const vg_identity *caller = &call->caller;
    bool idle_service =
        caller->role == VG_ROLE_SERVICE && strcmp(caller->name, vg_service_names[VG_COORDINATOR]) != 0;
    if (idle_service || !(call->method->route.callers & 1u << caller->role))
        return vg_fail(VG_PERMISSION_DENIED,
                       "the role \"%s\" may not call %s: use a certificate of a role that may",
                       vg_role_name(caller->role), path);
    return vg_call_check(call);
}

/* Work that ends after its deadline is wasted, and under overload a queue of fixed length would make all of
 * it so. A call is queued only if it should be answered in half its time. Workers leave this to the
 * coordinator. */
static bool would_be_late(const vg_server *server, gpr_timespec deadline) {
    if (!server->is_public || server->admitted < server->most_running)
        return false;
    double expected = server->usual_seconds * (server->admitted + 1) / server->most_running;
    return gpr_time_cmp(vg_deadline_in(1 + (int)(2000 * expected)),
                        gpr_convert_clock_type(deadline, GPR_CLOCK_MONOTONIC)) > 0;
}

/* Admission comes before the request is read, so that what is refused costs no memory. */
static vg_status admit(vg_call *call) {
    vg_server *server = call->server;
    VG_HOLD(&server->lock);
    bool stream = call->method->route.shape == VG_STREAMING;
    if (stream && server->streams >= MOST_STREAMS)
        return vg_fail(VG_RESOURCE_EXHAUSTED,
                       "the service has its limit of %d streams open: close some, or use another coordinator",
                       MOST_STREAMS);
    if (!stream &&
        (server->admitted >= server->most_admitted || would_be_late(server, call->details.deadline)))
        return vg_fail(VG_RESOURCE_EXHAUSTED, "the service's queue is full: try again shortly");
    VG_TRY(vg_quota_take(server->quotas, &call->caller, &call->quota));
    call->slot = stream ? &server->streams : &server->admitted;
    ++*call->slot;
    return vg_ok();
}

static void on_closed(void *owner, bool succeeded) {
    vg_call *call = owner;
    call->cancelled = !succeeded || call->cancelled_flag;
    release(call, true);
}

static grpc_op receive_operation(vg_call *call) {
    return (grpc_op){GRPC_OP_RECV_MESSAGE, .data.recv_message.recv_message = &call->received};
}

static void on_arrival(void *owner, bool succeeded) {
    vg_call *call = owner;
    if (!succeeded) {
        release(call, false);
        return;
    }
    vg_call_expect(call->server);
    call->arrived = g_get_monotonic_time();
    call->trace = vg_trace_of(&call->metadata);
    call->request_id = (grpc_metadata){grpc_slice_from_static_string("x-request-id"),
                                       grpc_slice_from_copied_string(call->trace.id)};
    call->references++;
    grpc_op watch = {GRPC_OP_RECV_CLOSE_ON_SERVER,
                     .data.recv_close_on_server.cancelled = &call->cancelled_flag};
    start(call, &watch, 1, &call->closed, on_closed);
    vg_status status = authorise(call);
    if (status.code == VG_OK && call->method->route.shape != VG_INSTANT)
        status = admit(call);
    grpc_op receive = receive_operation(call);
    if (status.code == VG_OK)
        start(call, &receive, 1, &call->step, on_request);
    else
        finish(call, status, NULL);
}

static bool count_new_call(vg_server *server) {
    VG_HOLD(&server->lock);
    server->calls += !server->shut_down;
    return !server->shut_down;
}

void vg_call_expect(vg_server *server) {
    if (!count_new_call(server))
        return;
    vg_call *call = g_new(vg_call, 1);
    *call = (vg_call){server, .arena = vg_arena_new(), .step = {on_arrival, call}, .references = 1,
                      .stepped = PTHREAD_COND_INITIALIZER};
    grpc_call_details_init(&call->details);
    grpc_metadata_array_init(&call->metadata);
    if (grpc_server_request_call(server->grpc, &call->grpc, &call->details, &call->metadata, server->queue,
                                 server->queue, &call->step) != GRPC_CALL_OK)
        release(call, false);
}

vg_arena *vg_call_arena(vg_call *call) {
    return call->arena;
}

void *vg_call_state(const vg_call *call) {
    return call->server->state;
}

const vg_identity *vg_call_caller(const vg_call *call) {
    return &call->caller;
}

vg_status vg_call_check(const vg_call *call) {
    if (gpr_time_cmp(gpr_now(call->details.deadline.clock_type), call->details.deadline) >= 0)
        return vg_fail(VG_DEADLINE_EXCEEDED, "the call's deadline has passed: call again, with a longer one");
    if (call->cancelled)
        return vg_fail(VG_CANCELLED, "the caller has gone");
    /* TLS looks at the date only when a connection opens. */
    if (call->caller.expires_us <= g_get_real_time())
        return vg_fail(VG_UNAUTHENTICATED,
                       "the certificate has expired: have an administrator issue another");
    if (call->server->draining && call->method->route.shape == VG_STREAMING)
        return vg_fail(VG_UNAVAILABLE, "the service is stopping: call again");
    return vg_ok();
}

static void on_stream_step(void *owner, bool succeeded) {
    vg_call *call = owner;
    VG_HOLD(&call->server->lock);
    call->step_result = succeeded;
    pthread_cond_signal(&call->stepped);
}

static vg_status take_stream_step(vg_call *call, const grpc_op *operations, size_t count) {
    call->step_result = STEP_PENDING;
    start(call, operations, count, &call->step, on_stream_step);
    VG_HOLD(&call->server->lock);
    while (call->step_result == STEP_PENDING)
        pthread_cond_wait(&call->stepped, &call->server->lock);
    return call->step_result ? vg_ok() : vg_fail(VG_CANCELLED, "the caller has gone");
}

vg_status vg_call_send(vg_call *call, const void *response) {
    VG_TRY(vg_call_check(call));
    grpc_byte_buffer *message = vg_transport_pack(response);
    grpc_op operations[2];
    vg_status status = take_stream_step(call, operations, begin_reply(call, operations, message));
    grpc_byte_buffer_destroy(message);
    return status;
}

vg_status vg_call_receive(vg_call *call, vg_arena *arena, void *request) {
    grpc_op receive = receive_operation(call);
    VG_TRY(take_stream_step(call, &receive, 1));
    *(void **)request = NULL;
    return call->received ? vg_transport_unpack(arena, call->method->descriptor->input, &call->received,
                                                &call->server->held, request)
                          : vg_ok();
}
