#include "services/matcher/cache.h"

#include "common/base/lock.h"
#include "common/base/ticker.h"
#include "common/log/log.h"
#include "common/metrics/metrics.h"

#include <hiredis/hiredis.h>
#include <netdb.h>
#include <poll.h>
#include <stdatomic.h>

enum {
    /* For a whole visit, from connecting to the last reply. A call makes two: to read, and to refill. */
    VISIT_MS = 40,
    PROBE_INTERVAL_MS = 500,
    /* This bounds how long an entry outlives its subject if every matcher is down during the erasure. */
    EXPIRY_SECONDS = 24 * 60 * 60,
    PURGE_BATCH = 500
};

#define KEY "veingate:1:%llx"
#define FIELD "%llx:%s"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReply, freeReplyObject)

typedef enum {
    UNTRIED,
    WELL,
    UNWELL
} health;

struct vg_cache {
    const char *host, *user, *password;
    int port;
    _Atomic health health;
    vg_ticker *prober;
    pthread_mutex_t lock;    /* guards all below */
    char number[NI_MAXHOST]; /* the host's IP address, so that no call waits for DNS */
    GQueue idle;
    GHashTable *forgotten;
};

/* The use of one connection for one round trip. */
typedef struct {
    redisContext *redis;
    gint64 deadline;
    bool logging_in;   /* the first reply is to that */
    const char *fault; /* why the connection is of no more use */
} visit;

static void set_health(vg_cache *cache, const char *fault) {
    health now = fault ? UNWELL : WELL, before = atomic_exchange(&cache->health, now);
    vg_record(VG_METRIC_CACHE_UP, !fault);
    if (fault && before != UNWELL)
        vg_log(VG_LOG_WARNING, "Redis is not usable, so templates come from the store: %s", fault);
    if (!fault && before == UNWELL)
        vg_log(VG_LOG_INFO, "Redis is back");
}

/* hiredis's own timeout is for each system call, so a server that drips its reply would never meet it. */
static redisReply *next_reply(visit *call) {
    redisContext *redis = call->redis;
    void *reply = NULL;
    while (!call->fault && !redis->err && redisGetReplyFromReader(redis, &reply) == REDIS_OK && !reply) {
        gint64 left_ms = (call->deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
        int sent = false;
        if (left_ms <= 0)
            call->fault = "it did not answer in time";
        else if (redisBufferWrite(redis, &sent) == REDIS_OK &&
                 poll(&(struct pollfd){redis->fd, sent ? POLLIN : POLLIN | POLLOUT}, 1, (int)left_ms) > 0)
            redisBufferRead(redis);
    }
    if (redis->err)
        call->fault = redis->errstr;
    return reply;
}

/* Always a new connection: redisReconnect would not log in again. */
static visit begin_visit(vg_cache *cache) {
    VG_HOLD(&cache->lock);
    visit call = {g_queue_pop_head(&cache->idle),
                  g_get_monotonic_time() + VISIT_MS * G_TIME_SPAN_MILLISECOND};
    if (call.redis)
        return call;
    if (!(call.redis = redisConnectNonBlock(cache->number, cache->port)))
        g_error("out of memory");
    call.logging_in = true;
    if (*cache->user)
        redisAppendCommand(call.redis, "AUTH %s %s", cache->user, cache->password);
    else if (*cache->password)
        redisAppendCommand(call.redis, "AUTH %s", cache->password);
    else
        redisAppendCommand(call.redis, "PING");
    return call;
}

static void end_visit(vg_cache *cache, visit *call) {
    if (call->fault)
        set_health(cache, call->fault);
    VG_HOLD(&cache->lock);
    g_queue_push_head(&cache->idle, call->redis);
    /* The idle connections went the same way. */
    if (call->fault)
        g_queue_clear_full(&cache->idle, (GDestroyNotify)redisFree);
}

/* Reads the replies to `count` commands, into `entries` if given, and ends the visit. False if any failed. */
static bool collect(vg_cache *cache, visit *call, size_t count, vg_arena *arena, vg_cache_entry *entries) {
    g_autoptr(redisReply) login = call->logging_in ? next_reply(call) : NULL;
    if (login && login->type == REDIS_REPLY_ERROR)
        call->fault = "it refused the login; check [redis] user and password";
    bool all_done = true;
    for (size_t i = 0; i < count && !call->fault; i++) {
        g_autoptr(redisReply) reply = next_reply(call);
        all_done &= reply && reply->type != REDIS_REPLY_ERROR;
        if (entries && reply && reply->type == REDIS_REPLY_STRING)
            entries[i].sealed = (vg_span){vg_arena_copy(arena, reply->str, reply->len), reply->len};
    }
    end_visit(cache, call);
    return all_done && !call->fault;
}

static bool answers_at(vg_cache *cache, const struct addrinfo *address) {
    pthread_mutex_lock(&cache->lock);
    getnameinfo(address->ai_addr, address->ai_addrlen, cache->number, sizeof cache->number, NULL, 0,
                NI_NUMERICHOST);
    /* A visit that ended well after the fault may have left one. */
    g_queue_clear_full(&cache->idle, (GDestroyNotify)redisFree);
    pthread_mutex_unlock(&cache->lock);
    visit call = begin_visit(cache);
    return collect(cache, &call, 0, NULL, NULL);
}

static bool probe(void *context) {
    vg_cache *cache = context;
    if (cache->health == WELL)
        return false;
    struct addrinfo *found;
    int failure = getaddrinfo(cache->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure) {
        set_health(cache, gai_strerror(failure));
        return false;
    }
    for (const struct addrinfo *address = found; address && cache->health != WELL; address = address->ai_next)
        if (answers_at(cache, address))
            set_health(cache, NULL);
    freeaddrinfo(found);
    return false;
}

vg_status vg_cache_open(const vg_config *config, vg_cache **opened) {
    vg_cache *cache = *opened = g_new(vg_cache, 1);
    *cache = (vg_cache){NULL, config->redis_user, config->redis_password, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .forgotten = g_hash_table_new(NULL, NULL)};
    if (!*config->redis_address)
        return vg_ok();
    VG_TRY(vg_within("[redis] address",
                     vg_split_address(config->arena, config->redis_address, &cache->host, &cache->port)));
    probe(cache);
    cache->prober = vg_ticker_start("redis", PROBE_INTERVAL_MS, probe, cache);
    return vg_ok();
}

void vg_cache_close(vg_cache *cache) {
    if (!cache)
        return;
    vg_ticker_stop(cache->prober);
    g_queue_clear_full(&cache->idle, (GDestroyNotify)redisFree);
    g_hash_table_unref(cache->forgotten);
    g_free(cache);
}

bool vg_cache_is_reachable(vg_cache *cache) {
    return cache->health == WELL;
}

void vg_cache_get(vg_cache *cache, vg_arena *arena, const char *model, vg_cache_entry *entries,
                  size_t count) {
    if (!count || !vg_cache_is_reachable(cache))
        return;
    visit call = begin_visit(cache);
    for (size_t i = 0; i < count; i++)
        redisAppendCommand(call.redis, "HGET " KEY " " FIELD, (long long)entries[i].subject,
                           (long long)entries[i].palm, model);
    collect(cache, &call, count, arena, entries);
}

void vg_cache_put(vg_cache *cache, const char *model, const vg_cache_entry *entries, size_t count) {
    if (!count || !vg_cache_is_reachable(cache))
        return;
    visit call = begin_visit(cache);
    for (const vg_cache_entry *entry = entries; entry < entries + count; entry++) {
        redisAppendCommand(call.redis, "HSET " KEY " " FIELD " %b", (long long)entry->subject,
                           (long long)entry->palm, model, entry->sealed.data, entry->sealed.size);
        redisAppendCommand(call.redis, "EXPIRE " KEY " %d", (long long)entry->subject, EXPIRY_SECONDS);
    }
    /* A key of the wrong type would refuse every refill until it was deleted. */
    if (!collect(cache, &call, 2 * count, NULL, NULL))
        for (size_t i = 0; i < count; i++)
            vg_cache_forget(cache, entries[i].subject);
}

void vg_cache_forget(vg_cache *cache, int64_t subject) {
    VG_HOLD(&cache->lock);
    if (cache->host)
        g_hash_table_add(cache->forgotten, GSIZE_TO_POINTER(subject));
}

static size_t take_forgotten(vg_cache *cache, int64_t *subjects) {
    VG_HOLD(&cache->lock);
    size_t count = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, cache->forgotten);
    for (void *subject; count < PURGE_BATCH && g_hash_table_iter_next(&each, &subject, NULL);
         g_hash_table_iter_remove(&each))
        subjects[count++] = (int64_t)GPOINTER_TO_SIZE(subject);
    return count;
}

void vg_cache_purge(vg_cache *cache) {
    int64_t subjects[PURGE_BATCH];
    for (size_t count; vg_cache_is_reachable(cache) && (count = take_forgotten(cache, subjects));) {
        visit call = begin_visit(cache);
        for (size_t i = 0; i < count; i++)
            redisAppendCommand(call.redis, "DEL " KEY, (long long)subjects[i]);
        if (!collect(cache, &call, count, NULL, NULL)) {
            for (size_t i = 0; i < count; i++)
                vg_cache_forget(cache, subjects[i]);
            return;
        }
    }
}
