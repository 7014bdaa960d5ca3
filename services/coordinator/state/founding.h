/* Putting a site into a store: a new one, one from a backup, or one from another store.
 *
 * Each works within one write transaction that vg_founding_begin opens and the caller commits, so a failure
 * leaves the store as it was. */
#pragma once

#include "common/model/model.h"
#include "services/coordinator/state/work.h"

#include <stdio.h>

/* Begins the transaction and makes the tables. `holds` is the id of the site in the store, or 0. */
VG_MUST_USE vg_status vg_founding_begin(vg_work *work, int64_t *holds);

/* `liveness` may be NULL. */
VG_MUST_USE vg_status vg_found_new(vg_work *work, const vg_model *projection, PbLivenessMode mode,
                                   const vg_model *liveness);

/* Replaces what the store holds. */
VG_MUST_USE vg_status vg_found_from_backup(vg_work *work, FILE *backup);
VG_MUST_USE vg_status vg_found_from_store(vg_work *work, vg_work *source);

typedef struct {
    uint64_t subjects, palms, events;
} vg_census;

/* Opens every subject, crop, template, model, door and sensor, and checks the audit chain. */
VG_MUST_USE vg_status vg_site_verify(vg_work *work, vg_census *census);

/* After either of the two above: draws a new epoch, replays the journal and records what happened. */
VG_MUST_USE vg_status vg_founding_settle(vg_work *work, const char *what_happened, size_t *replayed);
