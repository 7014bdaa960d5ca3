#include "services/matcher/cache.h"

#include "common/base/lock.h"
#include "common/log/log.h"

#include <hiredis/hiredis.h>
#include <stdatomic.h>

/* The expiry bounds how long an entry outlives its subject if every matcher is down during the erasure. */
enum {
    TIMEOUT_US = 40 * 1000,
    REST_US = G_USEC_PER_SEC,
    EXPIRY_SECONDS = 24 * 60 * 60,
    PURGE_BATCH = 500
};

#define KEY "veingate:1:%llx"
#define FIELD "%llx:%s"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReply, freeReplyObject)

struct vg_cache {
    const char *host, *user, *password;
    int port;
    _Atomic gint64 resting_until; /* 0 while Redis is well */
    pthread_mutex_t lock;
    GQueue idle;
    GHashTable *forgotten;
};

vg_status vg_cache_open(const vg_config *config, vg_cache **opened) {
    vg_cache *cache = *opened = g_new(vg_cache, 1);
    *cache = (vg_cache){NULL, config->redis_user, config->redis_password, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .forgotten = g_hash_table_new(NULL, NULL)};
    if (!*config->redis_address)
        return vg_ok();
    return vg_within("[redis] address",
                     vg_split_address(config->arena, config->redis_address, &cache->host, &cache->port));
}

void vg_cache_close(vg_cache *cache) {
    if (!cache)
        return;
    g_queue_clear_full(&cache->idle, (GDestroyNotify)redisFree);
    g_hash_table_unref(cache->forgotten);
    g_free(cache);
}

static void give_up(vg_cache *cache, redisContext *redis, const char *why) {
    if (!atomic_exchange(&cache->resting_until, g_get_monotonic_time() + REST_US))
        vg_log(VG_LOG_WARNING, "Redis is not usable, so templates come from the store: %s", why);
    redisFree(redis);
    /* The idle connections went the same way. */
    VG_HOLD(&cache->lock);
    g_queue_clear_full(&cache->idle, (GDestroyNotify)redisFree);
}

/* Always a new connection: redisReconnect would not log in again. */
static redisContext *connect_anew(vg_cache *cache) {
    struct timeval timeout = {0, TIMEOUT_US};
    redisContext *redis = redisConnectWithTimeout(cache->host, cache->port, timeout);
    g_autoptr(redisReply) reply = NULL;
    if (redis && !redis->err && redisSetTimeout(redis, timeout) == REDIS_OK) {
        if (*cache->user)
            reply = redisCommand(redis, "AUTH %s %s", cache->user, cache->password);
        else
            reply = *cache->password ? redisCommand(redis, "AUTH %s", cache->password)
                                     : redisCommand(redis, "PING");
    }
    if (reply && reply->type != REDIS_REPLY_ERROR)
        return redis;
    give_up(cache, redis,
            reply   ? "it refused the login; check [redis] user and password"
            : redis ? redis->errstr
                    : "");
    return NULL;
}

static redisContext *take_idle(vg_cache *cache) {
    VG_HOLD(&cache->lock);
    return g_queue_pop_head(&cache->idle);
}

static redisContext *borrow(vg_cache *cache) {
    if (!cache->host || g_get_monotonic_time() < cache->resting_until)
        return NULL;
    redisContext *redis = take_idle(cache);
    return redis ? redis : connect_anew(cache);
}

/* Reads the replies to `count` commands, into `entries` if given, and returns the connection. */
static bool collect(vg_cache *cache, redisContext *redis, size_t count, vg_arena *arena,
                    vg_cache_entry *entries) {
    bool all_done = true;
    for (size_t i = 0; i < count; i++) {
        g_autoptr(redisReply) reply = NULL;
        if (redisGetReply(redis, (void **)&reply) != REDIS_OK) {
            give_up(cache, redis, redis->errstr);
            return false;
        }
        all_done &= reply->type != REDIS_REPLY_ERROR;
        if (entries && reply->type == REDIS_REPLY_STRING)
            entries[i].sealed = (vg_span){vg_arena_copy(arena, reply->str, reply->len), reply->len};
    }
    if (atomic_exchange(&cache->resting_until, 0))
        vg_log(VG_LOG_INFO, "Redis is back");
    VG_HOLD(&cache->lock);
    g_queue_push_head(&cache->idle, redis);
    return all_done;
}

void vg_cache_get(vg_cache *cache, vg_arena *arena, const char *model, vg_cache_entry *entries,
                  size_t count) {
    redisContext *redis = count ? borrow(cache) : NULL;
    if (!redis)
        return;
    for (size_t i = 0; i < count; i++)
        redisAppendCommand(redis, "HGET " KEY " " FIELD, (long long)entries[i].subject,
                           (long long)entries[i].palm, model);
    collect(cache, redis, count, arena, entries);
}

void vg_cache_put(vg_cache *cache, const char *model, const vg_cache_entry *entries, size_t count) {
    redisContext *redis = count ? borrow(cache) : NULL;
    if (!redis)
        return;
    for (const vg_cache_entry *entry = entries; entry < entries + count; entry++) {
        redisAppendCommand(redis, "HSET " KEY " " FIELD " %b", (long long)entry->subject,
                           (long long)entry->palm, model, entry->sealed.data, entry->sealed.size);
        redisAppendCommand(redis, "EXPIRE " KEY " %d", (long long)entry->subject, EXPIRY_SECONDS);
    }
    collect(cache, redis, 2 * count, NULL, NULL);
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
    for (size_t count; (count = take_forgotten(cache, subjects));) {
        redisContext *redis = borrow(cache);
        for (size_t i = 0; redis && i < count; i++)
            redisAppendCommand(redis, "DEL " KEY, (long long)subjects[i]);
        if (!redis || !collect(cache, redis, count, NULL, NULL)) {
            for (size_t i = 0; i < count; i++)
                vg_cache_forget(cache, subjects[i]);
            return;
        }
    }
}
