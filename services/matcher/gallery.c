#include "services/matcher/gallery.h"

#include "common/base/lock.h"
#include "common/log/log.h"
#include "common/store/bindings.h"
#include "services/matcher/index.h"

#include <inttypes.h>

enum {
    CHANGES_A_PAGE = 1000,
    HANDS = 2
};

/* Ids serve as hash keys directly. */
G_STATIC_ASSERT(sizeof(void *) == sizeof(int64_t));
#define KEY_OF(id) GSIZE_TO_POINTER(id)

/* The subjects who are in exactly the same groups. There are few, so a search picks its palms by them. */
typedef struct {
    char **groups;
    size_t palms;
    uint32_t number; /* in the index */
} cohort;

typedef struct {
    int64_t id, palms[HANDS];
    size_t palm_count;
    vg_key key;
    cohort *cohort;
    bool damaged;
} member;

struct vg_gallery {
    const vg_gallery_source *source;
    char *model;
    pthread_mutex_t catching_up;
    pthread_rwlock_t lock; /* guards all below; never held while waiting for the store */
    int64_t epoch, counter;
    bool complete; /* it has once reached the store's end in this epoch */
    vg_index *index;
    GHashTable *members, *owners, *cohorts; /* by subject, by palm, and by groups */
    GArray *spare_numbers; /* of cohorts that are gone; with those in use they count up from 0 */
};

static void release_lock(pthread_rwlock_t **held) {
    if (*held)
        pthread_rwlock_unlock(*held);
}
#define HELD __attribute__((cleanup(release_lock), unused)) pthread_rwlock_t *

static void free_member(void *subject) {
    vg_key_wipe(&((member *)subject)->key);
    g_free(subject);
}

static void free_cohort(void *subjects) {
    g_strfreev(((cohort *)subjects)->groups);
    g_free(subjects);
}

static unsigned hash_groups(const void *groups) {
    unsigned hash = 0;
    for (char *const *group = groups; *group; group++)
        hash = hash * 31 + g_str_hash(*group);
    return hash;
}

vg_gallery *vg_gallery_new(const vg_gallery_source *source, const char *model) {
    vg_gallery *gallery = g_atomic_rc_box_new(vg_gallery);
    *gallery = (vg_gallery){
        source,
        g_strdup(model),
        PTHREAD_MUTEX_INITIALIZER,
        PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
        .index = vg_index_new(),
        .members = g_hash_table_new_full(NULL, NULL, NULL, free_member),
        .spare_numbers = g_array_new(false, false, sizeof(uint32_t)),
        .owners = g_hash_table_new(NULL, NULL),
        .cohorts = g_hash_table_new_full(hash_groups, (GEqualFunc)g_strv_equal, NULL, free_cohort)};
    return gallery;
}

vg_gallery *vg_gallery_ref(vg_gallery *gallery) {
    return g_atomic_rc_box_acquire(gallery);
}

static void clear_gallery(void *pointer) {
    vg_gallery *gallery = pointer;
    g_hash_table_unref(gallery->members);
    g_hash_table_unref(gallery->owners);
    g_hash_table_unref(gallery->cohorts);
    g_array_unref(gallery->spare_numbers);
    vg_index_free(gallery->index);
    g_free(gallery->model);
}

void vg_gallery_unref(vg_gallery *gallery) {
    g_atomic_rc_box_release_full(gallery, clear_gallery);
}

const char *vg_gallery_model(const vg_gallery *gallery) {
    return gallery->model;
}

static void remove_member(vg_gallery *gallery, member *subject) {
    for (size_t i = 0; i < subject->palm_count; i++) {
        vg_index_remove(gallery->index, (uint64_t)subject->palms[i]);
        g_hash_table_remove(gallery->owners, KEY_OF(subject->palms[i]));
    }
    if (subject->cohort && (subject->cohort->palms -= subject->palm_count) == 0) {
        g_array_append_val(gallery->spare_numbers, subject->cohort->number);
        g_hash_table_remove(gallery->cohorts, subject->cohort->groups);
    }
    vg_cache_forget(gallery->source->cache, subject->id);
    g_hash_table_remove(gallery->members, KEY_OF(subject->id));
}

static cohort *cohort_of(vg_gallery *gallery, char **groups) {
    cohort *subjects = g_hash_table_lookup(gallery->cohorts, groups);
    if (subjects)
        return subjects;
    subjects = g_new(cohort, 1);
    *subjects = (cohort){g_strdupv(groups), .number = g_hash_table_size(gallery->cohorts)};
    GArray *spare = gallery->spare_numbers;
    if (spare->len) {
        subjects->number = g_array_index(spare, uint32_t, spare->len - 1);
        g_array_set_size(spare, spare->len - 1);
    }
    g_hash_table_insert(gallery->cohorts, subjects->groups, subjects);
    return subjects;
}

/* One subject as the store now has it, opened and ready to apply. */
typedef struct {
    int64_t revision;
    bool erased;
    member subject;
    vg_span vectors[HANDS];
    size_t n_groups;
    char **groups; /* ends in NULL */
} change;

static void apply(vg_gallery *gallery, const change *update) {
    HELD lock = (pthread_rwlock_wrlock(&gallery->lock), &gallery->lock);
    gallery->counter = update->revision;
    member *subject = g_hash_table_lookup(gallery->members, KEY_OF(update->subject.id));
    if (subject)
        remove_member(gallery, subject);
    if (update->erased)
        vg_cache_forget(gallery->source->cache, update->subject.id);
    if (!update->subject.palm_count && !update->subject.damaged)
        return;
    subject = g_memdup2(&update->subject, sizeof *subject);
    g_hash_table_insert(gallery->members, KEY_OF(subject->id), subject);
    if (subject->damaged) {
        subject->palm_count = 0;
        return;
    }
    subject->cohort = cohort_of(gallery, update->groups);
    subject->cohort->palms += subject->palm_count;
    for (size_t i = 0; i < subject->palm_count; i++) {
        vg_span vectors = update->vectors[i];
        vg_index_put(gallery->index, (uint64_t)subject->palms[i], subject->cohort->number,
                     (const int8_t *)vectors.data, vectors.size / VG_VECTOR_BYTES);
        g_hash_table_insert(gallery->owners, KEY_OF(subject->palms[i]), subject);
    }
}

enum {
    REVISION,
    SUBJECT,
    KEY_ID,
    TEMPLATE_KEY,
    PALM,
    VECTORS
};

/* A row that does not open spoils its own subject alone. A missing site key would spoil all, and is a fault.
 */
static vg_status open_palm(vg_gallery *gallery, vg_arena *arena, const vg_value *row, change *update) {
    member *subject = &update->subject;
    g_auto(vg_key) site_key = {0};
    VG_TRY(vg_keyring_get(gallery->source->keys, VG_KEY_TEMPLATE, row[KEY_ID].number, &site_key));
    size_t hand = subject->palm_count;
    if (hand == HANDS ||
        vg_unseal_key(&site_key, vg_template_key_binding(subject->id), row[TEMPLATE_KEY].bytes, &subject->key)
            .code ||
        vg_unseal(arena, &subject->key, vg_vectors_binding(subject->id, row[PALM].number, gallery->model),
                  row[VECTORS].bytes, &update->vectors[hand])
            .code) {
        vg_log(VG_LOG_ERROR, "the stored palms of subject %016" PRIx64 " do not open, and match nobody",
               subject->id);
        subject->damaged = true;
    } else {
        subject->palms[subject->palm_count++] = row[PALM].number;
    }
    return vg_ok();
}

static vg_status read_changes(vg_gallery *gallery, vg_tx *tx, int64_t last, change **changes, size_t *count) {
    vg_rows palms, groups;
    VG_TRY(vg_query(
        tx,
        VG_SQL("SELECT c.revision, c.subject, s.key_id, s.template_key, v.palm, v.sealed FROM changes c"
               " LEFT JOIN subjects s ON s.id = c.subject LEFT JOIN palms p ON p.subject = c.subject"
               " LEFT JOIN vectors v ON v.model = $3 AND v.palm = p.id"
               " WHERE c.revision > $1 AND c.revision <= $2 ORDER BY c.revision",
               vg_number(gallery->counter), vg_number(last), vg_text(gallery->model)),
        &palms));
    VG_TRY(vg_query(
        tx,
        VG_SQL("SELECT c.revision, m.group_name FROM changes c JOIN memberships m ON m.subject = c.subject"
               " WHERE c.revision > $1 AND c.revision <= $2 ORDER BY c.revision, m.group_name",
               vg_number(gallery->counter), vg_number(last)),
        &groups));
    *changes = vg_arena_array(tx->arena, change, palms.count);
    change *update = NULL;
    for (size_t i = 0, group = 0; i < palms.count; i++) {
        const vg_value *row = palms.at[i];
        if (!update || update->revision != row[REVISION].number) {
            update = &(*changes)[(*count)++];
            *update = (change){row[REVISION].number, !row[KEY_ID].number, {row[SUBJECT].number}};
            for (; group < groups.count && groups.at[group][0].number == update->revision; group++)
                vg_append(tx->arena, update, groups, vg_value_text(groups.at[group][1]));
            vg_append(tx->arena, update, groups, NULL);
        }
        if (row[PALM].number && !update->erased)
            VG_TRY(open_palm(gallery, tx->arena, row, update));
    }
    return vg_ok();
}

static void start_again(vg_gallery *gallery, int64_t epoch) {
    HELD lock = (pthread_rwlock_wrlock(&gallery->lock), &gallery->lock);
    g_autoptr(GList) members = g_hash_table_get_values(gallery->members);
    for (GList *link = members; link; link = link->next)
        remove_member(gallery, link->data);
    gallery->epoch = epoch;
    gallery->counter = 0;
    gallery->complete = false;
}

/* A subject that changes between pages moves to a later revision, so pages need not share a snapshot. */
static vg_status read_page(vg_gallery *gallery, bool *at_end) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    g_auto(vg_tx) tx = {0};
    VG_TRY(vg_tx_begin(gallery->source->store, VG_READ, arena, &tx));
    const vg_value *site;
    VG_TRY(vg_query_row(&tx, VG_SQL("SELECT epoch, revision FROM site"), &site));
    if (!site)
        return vg_fail(VG_UNAVAILABLE,
                       "the matcher's store holds no site: give it the coordinator's `store`");
    int64_t epoch = site[0].number, revision = site[1].number, page_end;
    if (epoch != gallery->epoch || revision < gallery->counter)
        start_again(gallery, epoch);
    VG_TRY(vg_query_number(
        &tx,
        VG_SQL("SELECT revision FROM changes WHERE revision > $1 ORDER BY revision LIMIT 1 OFFSET $2",
               vg_number(gallery->counter), vg_number(CHANGES_A_PAGE)),
        &page_end));
    *at_end = !page_end;
    change *changes;
    size_t count = 0;
    VG_TRY(read_changes(gallery, &tx, *at_end ? revision : page_end, &changes, &count));
    vg_tx_end(&tx);
    for (size_t i = 0; i < count; i++)
        apply(gallery, &changes[i]);
    HELD lock = (pthread_rwlock_wrlock(&gallery->lock), &gallery->lock);
    gallery->counter = *at_end ? revision : page_end;
    gallery->complete |= *at_end;
    return vg_ok();
}

/* The read lock if the gallery is at the revision or past it; otherwise NULL. */
static pthread_rwlock_t *lock_if_at(vg_gallery *gallery, const PbRevision *needed) {
    pthread_rwlock_rdlock(&gallery->lock);
    if (gallery->complete && gallery->epoch == needed->epoch && gallery->counter >= needed->counter)
        return &gallery->lock;
    pthread_rwlock_unlock(&gallery->lock);
    return NULL;
}

static vg_status catch_up(vg_gallery *gallery) {
    VG_HOLD(&gallery->catching_up);
    for (bool at_end = false; !at_end;)
        VG_TRY(read_page(gallery, &at_end));
    return vg_ok();
}

static vg_status lock_at(vg_gallery *gallery, const PbRevision *needed, pthread_rwlock_t **lock) {
    if (!needed)
        return vg_fail(VG_INVALID_ARGUMENT, "the request names no revision");
    if ((*lock = lock_if_at(gallery, needed)))
        return vg_ok();
    VG_TRY(catch_up(gallery));
    if (!(*lock = lock_if_at(gallery, needed)))
        return vg_fail(
            VG_UNAVAILABLE,
            "the matcher's store is behind the coordinator's, or is another one: check its `store`");
    return vg_ok();
}

vg_status vg_gallery_reach(vg_gallery *gallery, const PbRevision *needed) {
    HELD lock = NULL;
    return needed ? lock_at(gallery, needed, &lock) : catch_up(gallery);
}

vg_status vg_gallery_palms_of(vg_gallery *gallery, const PbRevision *needed, int64_t id, vg_arena *arena,
                              vg_palm_list *palms) {
    HELD lock = NULL;
    VG_TRY(lock_at(gallery, needed, &lock));
    const member *subject = g_hash_table_lookup(gallery->members, KEY_OF(id));
    if (subject && subject->damaged)
        return vg_fail(VG_DATA_LOSS,
                       "a stored palm is damaged, or was moved from another row: delete it and enrol again");
    size_t count = subject ? subject->palm_count : 0;
    *palms = (vg_palm_list){vg_arena_array(arena, vg_palm_handle, count), count, count};
    for (size_t i = 0; i < count; i++)
        palms->at[i] = (vg_palm_handle){id, subject->palms[i], subject->key};
    return vg_ok();
}

/* Marks the cohorts that share a group with the list in `found`, and returns how many palms they have. */
static size_t find_cohorts(vg_gallery *gallery, char *const *groups, size_t group_count, bool *found) {
    size_t palms = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, gallery->cohorts);
    for (cohort *subjects; g_hash_table_iter_next(&each, NULL, (void **)&subjects);)
        for (size_t i = 0; i < group_count && !found[subjects->number]; i++)
            if (g_strv_contains((const char *const *)subjects->groups, groups[i])) {
                found[subjects->number] = true;
                palms += subjects->palms;
            }
    return palms;
}

vg_status vg_gallery_shortlist(vg_gallery *gallery, const PbRevision *needed, const vg_scan_query *query,
                               char *const *groups, size_t group_count, vg_arena *arena,
                               vg_palm_list *palms) {
    HELD lock = NULL;
    VG_TRY(lock_at(gallery, needed, &lock));
    bool *cohorts =
        vg_arena_array(arena, bool, g_hash_table_size(gallery->cohorts) + gallery->spare_numbers->len);
    size_t searched =
        group_count ? find_cohorts(gallery, groups, group_count, cohorts) : vg_index_size(gallery->index);
    size_t most = vg_shortlist_size(searched);
    uint64_t *ids = vg_arena_array(arena, uint64_t, most);
    size_t count = vg_index_shortlist(gallery->index, query,
                                      searched < vg_index_size(gallery->index) ? cohorts : NULL, ids, most);
    *palms = (vg_palm_list){vg_arena_array(arena, vg_palm_handle, count), count, searched};
    for (size_t i = 0; i < count; i++) {
        const member *subject = g_hash_table_lookup(gallery->owners, KEY_OF(ids[i]));
        palms->at[i] = (vg_palm_handle){subject->id, (int64_t)ids[i], subject->key};
    }
    return vg_ok();
}

bool vg_gallery_holds(vg_gallery *gallery, int64_t palm) {
    HELD lock = (pthread_rwlock_rdlock(&gallery->lock), &gallery->lock);
    return g_hash_table_contains(gallery->owners, KEY_OF(palm));
}
