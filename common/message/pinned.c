#include "common/message/pinned.h"

#include "common/base/lock.h"

enum {
    MOST_MODELS = 16
};

typedef struct {
    vg_model *model;
    void *prepared;
    GDestroyNotify release;
} entry;

struct vg_pinned_models {
    const char *kind;
    vg_status (*prepare)(vg_model *model, void **prepared);
    GDestroyNotify release;
    pthread_mutex_t lock;
    GQueue entries; /* the last used first */
};

static void clear_entry(void *pointer) {
    entry *model = pointer;
    model->release(model->prepared);
    vg_model_unref(model->model);
}

static void unref_entry(void *model) {
    g_atomic_rc_box_release_full(model, clear_entry);
}

vg_pinned_models *vg_pinned_models_new(const char *kind,
                                       vg_status (*prepare)(vg_model *model, void **prepared),
                                       GDestroyNotify release) {
    vg_pinned_models *models = g_new(vg_pinned_models, 1);
    *models = (vg_pinned_models){kind, prepare, release, PTHREAD_MUTEX_INITIALIZER, G_QUEUE_INIT};
    return models;
}

void vg_pinned_models_free(vg_pinned_models *models) {
    g_queue_clear_full(&models->entries, unref_entry);
    g_free(models);
}

/* A new reference to the entry with this id, or else to `loaded`, which is then kept; or NULL. */
static entry *find_or_add(vg_pinned_models *models, const char *id, entry *loaded) {
    VG_HOLD(&models->lock);
    for (GList *link = models->entries.head; link; link = link->next)
        if (!strcmp(vg_model_id(((entry *)link->data)->model), id)) {
            g_queue_unlink(&models->entries, link);
            g_queue_push_head_link(&models->entries, link);
            return g_atomic_rc_box_acquire(link->data);
        }
    if (!loaded)
        return NULL;
    g_queue_push_head(&models->entries, g_atomic_rc_box_acquire(loaded));
    if (models->entries.length > MOST_MODELS)
        unref_entry(g_queue_pop_tail(&models->entries));
    return g_atomic_rc_box_acquire(loaded);
}

static vg_status load(vg_pinned_models *models, vg_arena *arena, const PbModelPin *pin, entry **found) {
    if (!pin->file.len)
        return vg_fail(VG_NOT_FOUND, "the model is not loaded: send its file");
    entry *loaded = vg_arena_keep(arena, g_atomic_rc_box_new0(entry), unref_entry);
    loaded->release = models->release;
    g_autoptr(GBytes) file = g_bytes_new(pin->file.data, pin->file.len);
    VG_TRY(vg_model_open(file, models->kind, &loaded->model));
    if (strcmp(vg_model_id(loaded->model), pin->id) != 0)
        return vg_fail(VG_INVALID_ARGUMENT, "the model file is not the one that the request pins");
    VG_TRY(models->prepare(loaded->model, &loaded->prepared));
    *found = find_or_add(models, pin->id, loaded);
    return vg_ok();
}

vg_status vg_pinned_model(vg_pinned_models *models, vg_arena *arena, const PbModelPin *pin,
                          const void **prepared) {
    if (!pin)
        return vg_fail(VG_INVALID_ARGUMENT, "the request pins no model");
    entry *found = find_or_add(models, pin->id, NULL);
    if (!found)
        VG_TRY(load(models, arena, pin, &found));
    *prepared = found->prepared;
    vg_arena_keep(arena, found, unref_entry);
    return vg_ok();
}
