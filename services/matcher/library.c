#include "services/matcher/library.h"

#include "common/base/lock.h"
#include "common/base/ticker.h"
#include "common/log/log.h"
#include "common/metrics/metrics.h"
#include "common/store/bindings.h"
#include "common/store/schema.h"

#include <inttypes.h>

/* Calls in flight at a model switch still need the old gallery, so it is kept a little longer. */
enum {
    FOLLOW_INTERVAL_MS = 500,
    KEEP_UNUSED_SECONDS = 10
};

typedef struct {
    vg_gallery *gallery;
    gint64 last_used;
} shelf;

struct vg_library {
    vg_gallery_source source;
    vg_ticker *follower;
    bool follower_failed;
    pthread_mutex_t lock;
    GArray *shelves;
};

static void clear_shelf(void *pointer) {
    vg_gallery_unref(((shelf *)pointer)->gallery);
}

vg_gallery *vg_library_gallery(vg_library *library, vg_arena *arena, const char *model) {
    VG_HOLD(&library->lock);
    GArray *shelves = library->shelves;
    guint at = 0;
    while (at < shelves->len &&
           strcmp(vg_gallery_model(g_array_index(shelves, shelf, at).gallery), model) != 0)
        at++;
    if (at == shelves->len)
        g_array_append_vals(shelves, &(shelf){vg_gallery_new(&library->source, model)}, 1);
    shelf *found = &g_array_index(shelves, shelf, at);
    found->last_used = g_get_monotonic_time();
    return vg_arena_keep(arena, vg_gallery_ref(found->gallery), (GDestroyNotify)vg_gallery_unref);
}

static void drop_unused(vg_library *library) {
    VG_HOLD(&library->lock);
    gint64 oldest = g_get_monotonic_time() - KEEP_UNUSED_SECONDS * G_TIME_SPAN_SECOND;
    for (guint i = library->shelves->len; i-- > 0;)
        if (g_array_index(library->shelves, shelf, i).last_used < oldest)
            g_array_remove_index(library->shelves, i);
}

/* Requests never depend on this. It purges without being asked, and readies the next model before the switch.
 */
static vg_status follow_store(vg_library *library) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    g_auto(vg_tx) tx = {0};
    VG_TRY(vg_tx_begin(library->source.store, VG_READ, arena, &tx));
    VG_TRY(vg_schema_check(&tx));
    const vg_value *models;
    VG_TRY(vg_query_row(&tx, VG_SQL("SELECT model, next_model FROM site"), &models));
    vg_tx_end(&tx);
    if (!models)
        return vg_fail(VG_FAILED_PRECONDITION, "the store holds no site: run `veingate init`");
    for (int i = 0; i < 2; i++)
        if (models[i].bytes.size) {
            VG_TRY(vg_gallery_reach(vg_library_gallery(library, arena, vg_value_text(models[i])), NULL));
            /* Loading may have taken longer than a gallery is kept unused. */
            vg_library_gallery(library, arena, vg_value_text(models[i]));
        }
    drop_unused(library);
    return vg_ok();
}

static bool follow(void *context) {
    vg_library *library = context;
    vg_status status = follow_store(library);
    if (status.code != VG_OK && !library->follower_failed)
        vg_log(VG_LOG_ERROR, "cannot follow the store: %s", status.message);
    library->follower_failed = status.code != VG_OK;
    vg_cache_purge(library->source.cache);
    return false;
}

vg_status vg_library_open(const vg_config *config, vg_library **opened) {
    vg_library *library = *opened = g_new(vg_library, 1);
    *library =
        (vg_library){.lock = PTHREAD_MUTEX_INITIALIZER, .shelves = g_array_new(false, false, sizeof(shelf))};
    g_array_set_clear_func(library->shelves, clear_shelf);
    VG_TRY(vg_keyring_open(config->matcher_keys, &library->source.keys));
    VG_TRY(vg_store_open(config->matcher_store, VG_READ, &library->source.store));
    VG_TRY(vg_cache_open(config, &library->source.cache));
    VG_TRY(follow_store(library));
    library->follower = vg_ticker_start("follow", FOLLOW_INTERVAL_MS, follow, library);
    return vg_ok();
}

void vg_library_close(vg_library *library) {
    vg_ticker_stop(library->follower);
    g_array_unref(library->shelves);
    vg_cache_close(library->source.cache);
    vg_store_close(library->source.store);
    vg_keyring_free(library->source.keys);
    g_free(library);
}

const vg_gallery_source *vg_library_source(const vg_library *library) {
    return &library->source;
}

GBytes *vg_template_of_field(vg_arena *arena, ProtobufCBinaryData field) {
    return vg_arena_keep(arena, g_bytes_new_static(field.data, field.len), (GDestroyNotify)g_bytes_unref);
}

static vg_status open_templates(vg_arena *arena, const char *model, const vg_palm_handle *palm,
                                vg_span sealed, vg_palm_templates *opened) {
    vg_span packed;
    VG_TRY(vg_unseal(arena, &palm->key, vg_templates_binding(palm->subject, palm->palm, model), sealed,
                     &packed));
    PbTemplateSet *set;
    VG_TRY(vg_message_unpack(arena, &PbTemplateSet_type, packed, &set));
    *opened = (vg_palm_templates){vg_arena_array(arena, GBytes *, set->n_templates), set->n_templates};
    for (size_t i = 0; i < set->n_templates; i++)
        opened->templates[i] = vg_template_of_field(arena, set->templates[i]);
    return vg_ok();
}

static void refill_cache(vg_cache *cache, vg_gallery *gallery, const vg_cache_entry *entries, size_t count) {
    vg_cache_put(cache, vg_gallery_model(gallery), entries, count);
    /* An erasure may have been purged between our reading the store and writing the cache. */
    for (size_t i = 0; i < count; i++)
        if (!vg_gallery_holds(gallery, entries[i].palm))
            vg_cache_forget(cache, entries[i].subject);
}

vg_status vg_library_fetch(vg_library *library, vg_gallery *gallery, vg_arena *arena, vg_palm_list palms,
                           vg_palm_templates **fetched) {
    const char *model = vg_gallery_model(gallery);
    vg_palm_templates *opened = *fetched = vg_arena_array(arena, vg_palm_templates, palms.count);
    vg_cache_entry *cached = vg_arena_array(arena, vg_cache_entry, palms.count);
    for (size_t i = 0; i < palms.count; i++)
        cached[i] = (vg_cache_entry){palms.at[i].subject, palms.at[i].palm};
    vg_cache_get(library->source.cache, arena, model, cached, palms.count);

    vg_cache_entry *refills = vg_arena_array(arena, vg_cache_entry, palms.count);
    size_t refill_count = 0, hits = 0;
    g_auto(vg_tx) tx = {0};
    for (size_t i = 0; i < palms.count; i++) {
        const vg_palm_handle *palm = &palms.at[i];
        if (cached[i].sealed.size &&
            open_templates(arena, model, palm, cached[i].sealed, &opened[i]).code == VG_OK) {
            hits++;
            continue;
        }
        if (!tx.connection)
            VG_TRY(vg_tx_begin(library->source.store, VG_READ, arena, &tx));
        const vg_value *row;
        VG_TRY(vg_query_row(&tx,
                            VG_SQL("SELECT sealed FROM templates WHERE model = $1 AND palm = $2",
                                   vg_text(model), vg_number(palm->palm)),
                            &row));
        if (!row)
            continue;
        if ((opened[i].damaged = open_templates(arena, model, palm, row[0].bytes, &opened[i]).code != VG_OK))
            vg_log(VG_LOG_ERROR,
                   "the stored templates of subject %016" PRIx64 " do not open, and match nobody",
                   palm->subject);
        else
            refills[refill_count++] = (vg_cache_entry){palm->subject, palm->palm, row[0].bytes};
    }
    vg_tx_end(&tx);
    vg_record(VG_METRIC_CACHE_READS, hits, "hit");
    vg_record(VG_METRIC_CACHE_READS, palms.count - hits, "miss");
    refill_cache(library->source.cache, gallery, refills, refill_count);
    return vg_ok();
}
