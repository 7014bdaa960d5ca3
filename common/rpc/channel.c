/* A service's replicas: finding them, choosing one for a call, and noticing when a suspect is well again. */
#include "common/rpc/calling.h"

#include "common/log/log.h"
#include "common/metrics/metrics.h"
#include "common/rpc/resolver.h"

enum {
    MIND_INTERVAL_MS = 250,
    RESOLVE_INTERVAL_MS = 1000,
    PROBE_TIMEOUT_MS = 200,
    /* Each holds its request until the peer reads again, so a frozen peer must not collect them without end.
     */
    MOST_ABANDONED = 32
};

static vg_replica *replica_new(const vg_channel *channel, const char *target) {
    g_autofree char *host = vg_service_host(channel->service);
    grpc_arg arguments[] = {
        vg_text_argument(GRPC_SSL_TARGET_NAME_OVERRIDE_ARG, host),
        vg_text_argument(GRPC_ARG_DEFAULT_AUTHORITY, host),
        vg_number_argument(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, VG_INTERNAL_MESSAGE_BYTES),
        /* By default a service that has been down for a while would be tried only every two minutes. */
        vg_number_argument(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100),
        vg_number_argument(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500),
        vg_number_argument(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 500),
        vg_number_argument(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1),
        vg_number_argument(GRPC_ARG_ENABLE_CHANNELZ, 0),
        /* A cut cable sends no error, so a waiting stream would never learn of it. */
        vg_number_argument(GRPC_ARG_KEEPALIVE_TIME_MS, 5000),
        vg_number_argument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10000),
        vg_number_argument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0),
        /* Biometrics go to the configured address, whatever proxy the environment names. */
        vg_number_argument(GRPC_ARG_ENABLE_HTTP_PROXY, 0),
    };
    vg_replica *replica = g_atomic_rc_box_new(vg_replica);
    *replica = (vg_replica){grpc_channel_create(target, channel->credentials,
                                                &(grpc_channel_args){G_N_ELEMENTS(arguments), arguments}),
                            g_strdup(target)};
    return replica;
}

static void clear_replica(void *replica) {
    grpc_channel_destroy(((vg_replica *)replica)->grpc);
    g_free(((vg_replica *)replica)->target);
}

void vg_replica_unref(void *replica) {
    g_atomic_rc_box_release_full(replica, clear_replica);
}

vg_replica *vg_channel_pick(vg_channel *channel, vg_replica *const *tried, size_t count, bool allow_suspect) {
    VG_HOLD(&channel->lock);
    vg_replica *best = NULL;
    int least = allow_suspect ? INT_MAX : INT_MAX / 2;
    /* Equally busy replicas take turns. */
    channel->turn++;
    for (guint i = 0; i < channel->replicas->len; i++) {
        vg_replica *replica = channel->replicas->pdata[(channel->turn + i) % channel->replicas->len];
        bool usable = replica->abandoned < MOST_ABANDONED;
        for (size_t k = 0; k < count; k++)
            usable &= replica != tried[k];
        int cost = replica->busy + (replica->suspect ? INT_MAX / 2 : 0);
        if (usable && cost < least) {
            best = replica;
            least = cost;
        }
    }
    return best ? g_atomic_rc_box_acquire(best) : NULL;
}

static gboolean has_target(const void *replica, const void *target) {
    return !strcmp(((const vg_replica *)replica)->target, target);
}

/* Only the minder changes the list, so it may read it without the lock. When DNS fails, the list stays. */
static vg_status refresh_replicas(vg_channel *channel) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    channel->resolved_at = g_get_monotonic_time();
    VG_TRY(vg_resolve(arena, channel->address, targets));
    g_autoptr(GPtrArray) old = channel->replicas;
    GPtrArray *replicas = g_ptr_array_new_with_free_func(vg_replica_unref);
    for (guint i = 0, at; i < targets->len; i++) {
        bool known = g_ptr_array_find_with_equal_func(old, targets->pdata[i], has_target, &at);
        vg_replica *replica =
            known ? g_atomic_rc_box_acquire(old->pdata[at]) : replica_new(channel, targets->pdata[i]);
        /* A newcomer takes calls once a probe has opened its connection. */
        if (!known)
            replica->suspect = targets->len > 1;
        g_ptr_array_add(replicas, replica);
    }
    VG_HOLD(&channel->lock);
    channel->replicas = replicas;
    return vg_ok();
}

/* Any answer clears a suspect. Each is asked through a channel that holds it alone. */
static void probe_suspects(vg_channel *channel) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    vg_channel **lone = vg_arena_array(arena, vg_channel *, channel->replicas->len);
    size_t count = 0;
    for (guint i = 0; i < channel->replicas->len; i++) {
        if (!((vg_replica *)channel->replicas->pdata[i])->suspect)
            continue;
        GPtrArray *only = vg_arena_keep(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
        g_ptr_array_add(only, channel->replicas->pdata[i]);
        lone[count] = vg_arena_array(arena, vg_channel, 1);
        *lone[count++] = (vg_channel){channel->service, channel->address, .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .replicas = only};
    }
    if (count)
        vg_channels_answering(lone, count, PROBE_TIMEOUT_MS, vg_arena_array(arena, bool, count));
}

static guint count_suspects(const vg_channel *channel) {
    guint suspects = 0;
    for (guint i = 0; i < channel->replicas->len; i++)
        suspects += ((vg_replica *)channel->replicas->pdata[i])->suspect;
    return suspects;
}

static bool mind(void *context) {
    vg_channel *channel = context;
    bool none_left = count_suspects(channel) == channel->replicas->len;
    if (none_left ||
        g_get_monotonic_time() - channel->resolved_at >= RESOLVE_INTERVAL_MS * G_TIME_SPAN_MILLISECOND) {
        vg_status status = refresh_replicas(channel);
        if (status.code != VG_OK && !channel->resolving_failed)
            vg_log(VG_LOG_WARNING, "cannot look for %s replicas: %s", channel->service, status.message);
        channel->resolving_failed = status.code != VG_OK;
    }
    /* An only replica gets every call anyway, and a failed probe would put off its next connection. */
    if (channel->replicas->len > 1)
        probe_suspects(channel);
    guint suspects = count_suspects(channel);
    vg_record(VG_METRIC_REPLICAS, channel->replicas->len - suspects, channel->stage, "answering");
    vg_record(VG_METRIC_REPLICAS, suspects, channel->stage, "suspect");
    return false;
}

static vg_status take_credentials(vg_channel *channel, const vg_channel_options *options) {
    if (options->like) {
        channel->credentials = options->like->credentials;
        return vg_ok();
    }
    grpc_tls_credentials_options *tls;
    VG_TRY(vg_transport_tls(options->identity, options->authorities, &tls));
    channel->credentials = grpc_tls_credentials_create(tls);
    channel->owns_credentials = true;
    return vg_ok();
}

vg_status vg_channel_open(vg_channel_options options, vg_channel **opened) {
    if (!options.address)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the configuration has no address for the %s service: set its `address` or `listen`",
                       options.service);
    vg_transport_start();
    g_autoptr(vg_channel) channel = g_new(vg_channel, 1);
    *channel =
        (vg_channel){g_strdup(options.service), g_strdup(options.address), .lock = PTHREAD_MUTEX_INITIALIZER,
                     .replicas = g_ptr_array_new_with_free_func(vg_replica_unref)};
    channel->stage = strchr(options.service, '/') ? vg_service_names[VG_CAPTURE] : channel->service;
    VG_TRY(take_credentials(channel, &options));
    if (options.replicated) {
        /* A name that DNS lacks may yet appear; an address of the wrong form never will. */
        vg_status status = refresh_replicas(channel);
        if (status.code == VG_INVALID_ARGUMENT)
            return vg_fail(status.code, "[%s] address: %s", options.service, status.message);
        channel->minder = vg_ticker_start("replicas", MIND_INTERVAL_MS, mind, channel);
    } else {
        g_ptr_array_add(channel->replicas, replica_new(channel, options.address));
    }
    *opened = g_steal_pointer(&channel);
    return vg_ok();
}

void vg_channel_close(vg_channel *channel) {
    if (!channel)
        return;
    vg_ticker_stop(channel->minder);
    g_ptr_array_unref(channel->replicas);
    if (channel->owns_credentials)
        grpc_channel_credentials_release(channel->credentials);
    g_free(channel->service);
    g_free(channel->address);
    g_free(channel);
}

void vg_channel_interrupt(vg_channel *channel) {
    channel->interrupted = true;
}
