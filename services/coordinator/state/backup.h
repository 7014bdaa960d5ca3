/* Backups: every row of one snapshot, in a form that either kind of store can load, encrypted and
 * authenticated under the master key. docs/store.md has the layout. */
#pragma once

#include "services/coordinator/state/work.h"

#include <stdio.h>

/* Passes the file to `write` piece by piece, from the work's open transaction. */
VG_MUST_USE vg_status vg_backup_write(vg_work *work, vg_status (*write)(void *context, vg_span piece),
                                      void *context);

/* Loads a backup into empty tables. A changed or truncated file fails, so commit only after success. */
VG_MUST_USE vg_status vg_backup_load(FILE *file, vg_keyring *keys, vg_tx *into);

/* Copies every row from one store into the empty tables of another. */
VG_MUST_USE vg_status vg_tables_copy(vg_tx *from, vg_tx *into);

VG_MUST_USE vg_status vg_tables_empty(vg_tx *tx);
