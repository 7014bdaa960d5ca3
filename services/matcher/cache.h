/* Sealed templates in Redis: one hash for each subject, one field for each palm and model.
 *
 * Nothing here can fail. When Redis is slow or away, reads miss and no call touches it until a background
 * thread has found it well again. Whoever reads an entry checks its seal. Thread-safe. */
#pragma once

#include "common/base/span.h"
#include "common/config/config.h"

typedef struct vg_cache vg_cache;

/* Without a [redis] address, every read misses. */
VG_MUST_USE vg_status vg_cache_open(const vg_config *config, vg_cache **cache);
void vg_cache_close(vg_cache *cache);

/* Whether Redis answered, and took the login, when it was last asked. */
bool vg_cache_is_reachable(vg_cache *cache);

typedef struct {
    int64_t subject, palm;
    vg_span sealed; /* empty for a miss */
} vg_cache_entry;

/* Each takes one round trip for all its entries. */
void vg_cache_get(vg_cache *cache, vg_arena *arena, const char *model, vg_cache_entry *entries, size_t count);
void vg_cache_put(vg_cache *cache, const char *model, const vg_cache_entry *entries, size_t count);

/* Marks a subject's entries for deletion. They stay marked until a purge gets through to Redis. */
void vg_cache_forget(vg_cache *cache, int64_t subject);
void vg_cache_purge(vg_cache *cache);
