/* The in-memory scan that picks the few palms worth comparing by vein code. It reads VG_VECTOR_BYTES for each
 * palm, and holds as many again for each template. The caller locks: any number of searches, or one change.
 */
#pragma once

#include "common/template/scan.h"

typedef struct vg_index vg_index;

vg_index *vg_index_new(void);
void vg_index_free(vg_index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_index, vg_index_free)

/* Adds or replaces a palm in constant time. `vectors` is its `count` template vectors, one after another.
 * `cohort` is a small number of the caller's, by which a search picks its palms. */
void vg_index_put(vg_index *index, uint64_t palm, uint32_t cohort, const int8_t *vectors, size_t count);

/* Removes and wipes a palm in constant time. An absent one is fine. */
void vg_index_remove(vg_index *index, uint64_t palm);

size_t vg_index_size(const vg_index *index);

/* How many candidates to settle by vein code. */
size_t vg_shortlist_size(size_t palms_searched);

/* Writes at most `most` palms, best first, and returns how many. `searched` has an entry for every cohort in
 * the index, or is NULL for all. The palms of other cohorts have no effect on the list. */
size_t vg_index_shortlist(const vg_index *index, const vg_scan_query *probe, const bool *searched,
                          uint64_t *palms, size_t most);
