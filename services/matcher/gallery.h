/* What a matcher keeps in memory for one model: each subject's template key, groups and scan vectors. It
 * follows the store by revision. Thread-safe and reference-counted. */
#pragma once

#include "common/crypto/keyring.h"
#include "common/message/message.h"
#include "common/store/store.h"
#include "common/template/scan.h"
#include "services/matcher/cache.h"

typedef struct {
    vg_store *store;
    vg_keyring *keys;
    vg_cache *cache;
} vg_gallery_source;

typedef struct vg_gallery vg_gallery;

/* It starts empty. The source must outlive it. */
vg_gallery *vg_gallery_new(const vg_gallery_source *source, const char *model);
vg_gallery *vg_gallery_ref(vg_gallery *gallery);
void vg_gallery_unref(vg_gallery *gallery);
const char *vg_gallery_model(const vg_gallery *gallery);

/* Catches up with the store as far as `needed`, or to its present state if that is NULL. Changed subjects
 * are marked for purging from the cache. */
VG_MUST_USE vg_status vg_gallery_reach(vg_gallery *gallery, const PbRevision *needed);

/* An enrolled palm, with the key that opens its templates. */
typedef struct {
    int64_t subject, palm;
    vg_key key;
} vg_palm_handle;

typedef struct {
    vg_palm_handle *at; /* in the arena, which wipes the keys */
    size_t count;
    size_t searched; /* how many they were picked from */
} vg_palm_list;

/* Both reach the revision first. */
VG_MUST_USE vg_status vg_gallery_palms_of(vg_gallery *gallery, const PbRevision *needed, int64_t subject,
                                          vg_arena *arena, vg_palm_list *palms);

/* The likeliest palms among the members of the groups, or among everyone if there are none. */
VG_MUST_USE vg_status vg_gallery_shortlist(vg_gallery *gallery, const PbRevision *needed,
                                           const vg_scan_query *query, char *const *groups,
                                           size_t group_count, vg_arena *arena, vg_palm_list *palms);

bool vg_gallery_holds(vg_gallery *gallery, int64_t palm);
