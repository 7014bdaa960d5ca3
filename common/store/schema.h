/* The tables, and their versions. */
#pragma once

#include "common/store/store.h"

enum {
    VG_SCHEMA_VERSION = 1
};

/* Every table that holds a site's data, ending in NULL. */
extern const char *const vg_tables[];

/* Brings the schema up to date, within a write transaction. A newer one is refused. */
VG_MUST_USE vg_status vg_schema_migrate(vg_tx *tx);

/* Fails unless the schema is the one that this program reads. */
VG_MUST_USE vg_status vg_schema_check(vg_tx *tx);
