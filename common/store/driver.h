/* What differs between the databases. Private to this folder. */
#pragma once

#include "common/store/store.h"

enum {
    VG_MOST_COLUMNS = 32,
    VG_LOCK_WAIT_MS = 5000
};

typedef struct vg_connection vg_connection;

typedef struct {
    vg_status (*connect)(const char *location, vg_access access, vg_connection **connection);
    void (*disconnect)(vg_connection *connection); /* also after a `connect` that failed */
    /* Runs statements that take no parameters. */
    vg_status (*script)(vg_connection *connection, const char *text);
    /* `each` may be NULL. Under `large`, rows are fetched as they are used. */
    vg_status (*run)(vg_connection *connection, vg_sql sql, bool large, vg_row_handler *each, void *context);
    vg_status (*scrub)(vg_connection *connection); /* may be NULL */
    /* Begins a transaction that excludes all other writers, waiting up to VG_LOCK_WAIT_MS. */
    vg_status (*begin_write)(vg_connection *connection);
    const char *begin_read, *take_long;
    const char *count_tables_named; /* a query with one parameter */
} vg_driver;

extern const vg_driver vg_sqlite_driver, vg_postgresql_driver;

/* Counts a failure of the database, and words it. */
vg_status vg_store_failure(const char *cause);

const vg_driver *vg_store_driver(const vg_store *store);
