/* Starting and draining a server. */
#include "common/rpc/serving.h"

#include "common/base/parallel.h"
#include "common/metrics/metrics.h"

enum {
    DRAIN_SECONDS = 10,
    CALLS_EXPECTED = 16,
    MESSAGES_BUFFERED = 2
};

/* Every method of a routed service is known, so that one left out of the routes is denied, not missing. */
static void add_routes(vg_server *server, const vg_route *routes, unsigned callers) {
    for (const vg_route *route = routes; route->service; route++)
        for (unsigned i = 0; i < route->service->n_methods; i++) {
            const ProtobufCMethodDescriptor *descriptor = &route->service->methods[i];
            g_autofree char *path = vg_method_path(route->service, descriptor);
            vg_method method = {{route->service, descriptor->name}, descriptor};
            if (!strcmp(route->method, descriptor->name)) {
                method.route = *route;
                method.route.callers |= callers;
            } else if (g_hash_table_contains(server->methods, path)) {
                continue;
            }
            g_hash_table_insert(server->methods, g_steal_pointer(&path), g_memdup2(&method, sizeof method));
        }
}

const char **vg_server_services(const vg_server *server, vg_arena *arena) {
    GHashTable *methods = server->methods;
    const char **names = vg_arena_array(arena, const char *, g_hash_table_size(methods) + 1);
    size_t count = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, methods);
    for (vg_method *method; g_hash_table_iter_next(&each, NULL, (void **)&method);)
        if (method->descriptor == method->route.service->methods)
            names[count++] = method->route.service->name;
    return names;
}

static void *poll_queue(void *pointer) {
    vg_server *server = pointer;
    for (;;) {
        grpc_event event = grpc_completion_queue_next(server->queue, vg_deadline_in(0), NULL);
        if (event.type == GRPC_QUEUE_SHUTDOWN)
            return NULL;
        vg_tag tag = *(vg_tag *)event.tag;
        tag.done(tag.owner, event.success);
    }
}

/* Certificates are checked anew only when a connection is made, which is how a service's is withdrawn.
 *
 * gRPC cancels a call that crosses with the server's shutdown, and cannot be made to send clients away first.
 * The coordinator takes such a call to another worker, but a door would see it fail. So doors reconnect often
 * enough to have all left by the end of a drain delay. Calls and streams in progress are not disturbed. */
static int connection_age_ms(const vg_server *server, const vg_service_config *settings) {
    if (!server->is_public)
        return 60 * 1000;
    return settings->drain_delay_seconds ? MAX(100, (int)(settings->drain_delay_seconds * 1000 / 3))
                                         : INT_MAX;
}

static vg_status listen_on(vg_server *server, const vg_config *config, vg_service_id id) {
    const vg_service_config *settings = &config->services[id];
    grpc_tls_credentials_options *tls;
    VG_TRY(vg_transport_tls(settings->identity, config->authorities, &tls));
    grpc_tls_credentials_options_set_cert_request_type(
        tls, GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
    int largest_message = server->is_public ? VG_PUBLIC_MESSAGE_BYTES : VG_INTERNAL_MESSAGE_BYTES;
    /* gRPC receives a message whole before it looks at its size, so only this stops an endless one. */
    grpc_resource_quota *buffers = grpc_resource_quota_create("buffers");
    grpc_resource_quota_resize(buffers, (size_t)MESSAGES_BUFFERED * largest_message);
    grpc_arg arguments[] = {
        {GRPC_ARG_POINTER, GRPC_ARG_RESOURCE_QUOTA, {.pointer = {buffers, grpc_resource_quota_arg_vtable()}}},
        vg_number_argument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0),
        /* Otherwise a second server would take half of the first one's connections, and say nothing. */
        vg_number_argument(GRPC_ARG_ALLOW_REUSEPORT, 0),
        vg_number_argument(GRPC_ARG_ENABLE_CHANNELZ, 0),
        vg_number_argument(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, largest_message),
        vg_number_argument(GRPC_ARG_MAX_CONNECTION_AGE_MS, connection_age_ms(server, settings)),
        vg_number_argument(GRPC_ARG_KEEPALIVE_TIME_MS, 60 * 1000),
        vg_number_argument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0),
    };
    server->grpc = grpc_server_create(&(grpc_channel_args){G_N_ELEMENTS(arguments), arguments}, NULL);
    grpc_resource_quota_unref(buffers);
    grpc_server_register_completion_queue(server->grpc, server->queue, NULL);
    grpc_server_credentials *credentials = grpc_tls_server_credentials_create(tls);
    int port = grpc_server_add_http2_port(server->grpc, settings->listen, credentials);
    grpc_server_credentials_release(credentials);
    if (!port)
        return vg_fail(VG_UNAVAILABLE, "cannot listen on %s: is the site running already, or the port taken?",
                       settings->listen);
    return vg_ok();
}

static void destroy(vg_server *server) {
    if (server->grpc)
        grpc_server_destroy(server->grpc);
    grpc_completion_queue_shutdown(server->queue);
    g_ptr_array_unref(server->threads);
    vg_queue_close(server->queue);
    if (server->state)
        server->service->close(server->state);
    g_hash_table_unref(server->methods);
    g_hash_table_unref(server->identities);
    g_hash_table_unref(server->quotas);
    g_free(server);
}

static void join(void *thread) {
    g_thread_join(thread);
}

vg_status vg_server_start(const vg_config *config, vg_service_id id, const vg_service *service,
                          vg_server **started) {
    const vg_service_config *settings = &config->services[id];
    if (!settings->listen)
        return vg_fail(VG_INVALID_ARGUMENT, "%s has no `listen` in [%s]: add one, as HOST:PORT", config->path,
                       vg_service_names[id]);
    int threads = settings->threads ? settings->threads : service->threads;
    threads = threads ? threads : (int)CLAMP(vg_processor_count(), 2, 128);
    vg_transport_start();
    vg_server *server = g_new(vg_server, 1);
    *server = (vg_server){
        .service = service,
        .queue = grpc_completion_queue_create_for_next(NULL),
        .methods = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .threads = g_ptr_array_new_with_free_func(join),
        .most_running = threads,
        .most_admitted = threads + settings->queue,
        .is_public = id == VG_COORDINATOR,
        .logs_all_calls = !strcmp(config->logged_calls, "all"),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .quotas = vg_quotas_new(),
        .identities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    add_routes(server, service->routes, 0);
    unsigned everyone = VG_COORDINATORS | (server->is_public ? VG_CLIENTS : 0);
    add_routes(server, vg_health_routes, everyone);
    add_routes(server, vg_reflection_routes, everyone);
    vg_status status = service->open ? service->open(config, &server->state) : vg_ok();
    if (status.code == VG_OK)
        status = listen_on(server, config, id);
    if (status.code != VG_OK) {
        destroy(server);
        return status;
    }
    vg_record(VG_METRIC_THREADS, threads);
    vg_record(VG_METRIC_CALLS_RUNNING, 0);
    vg_record(VG_METRIC_CALLS_WAITING, 0);
    grpc_server_start(server->grpc);
    for (int i = 0; i < CALLS_EXPECTED; i++)
        vg_call_expect(server);
    for (int i = 0; i <= threads; i++)
        g_ptr_array_add(server->threads, g_thread_new("rpc", poll_queue, server));
    *started = server;
    return vg_ok();
}

static void on_shut_down(void *owner, G_GNUC_UNUSED bool succeeded) {
    vg_server *server = owner;
    VG_HOLD(&server->lock);
    server->shut_down = true;
    pthread_cond_broadcast(&server->changed);
}

static bool await_idle(vg_server *server, int seconds) {
    gint64 until = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
    VG_HOLD(&server->lock);
    while (!server->shut_down || server->calls)
        if (!vg_wait_until(&server->changed, &server->lock, until))
            return false;
    return true;
}

static bool is_answering(vg_server *server) {
    VG_HOLD(&server->lock);
    return server->admitted > 0;
}

void vg_server_stop(vg_server *server) {
    server->draining = true;
    vg_tag shut_down = {on_shut_down, server};
    grpc_server_shutdown_and_notify(server->grpc, server->queue, &shut_down);
    /* gRPC also waits for each peer to acknowledge, which an idle client does only when it next polls. */
    for (int waited = 1; !await_idle(server, 1); waited++)
        if (waited >= DRAIN_SECONDS || !is_answering(server))
            grpc_server_cancel_all_calls(server->grpc);
    destroy(server);
}
