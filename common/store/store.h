/* The store: SQLite or PostgreSQL, behind one set of queries.
 *
 * Queries number their parameters $1, $2, ... and use BIGINT, TEXT and BYTEA. Writers take turns, across
 * processes too, so commit order is the order of every counter. A reader sees one snapshot. */
#pragma once

#include "common/base/arena.h"
#include "common/base/span.h"
#include "common/base/status.h"

typedef enum {
    VG_READ,
    VG_WRITE,
    VG_CREATE, /* for opening alone: write, and make an SQLite file that is missing */
} vg_access;

/* A pool of connections, which are remade after a failure. Thread-safe. */
typedef struct vg_store vg_store;

/* `location` is a file, or a postgresql:// URL. */
VG_MUST_USE vg_status vg_store_open(const char *location, vg_access access, vg_store **store);
void vg_store_close(vg_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_store, vg_store_close)

/* A transaction. Declare it as `g_auto(vg_tx) tx = {0};`, and it is rolled back unless committed. A thread
 * holds one at a time on a store. */
typedef struct {
    vg_arena *arena; /* where its results go */
    vg_store *store;
    struct vg_connection *connection; /* NULL once it has ended */
    vg_access access;
    gint64 began;
} vg_tx;

VG_MUST_USE vg_status vg_tx_begin(vg_store *store, vg_access access, vg_arena *arena, vg_tx *tx);
VG_MUST_USE vg_status vg_tx_commit(vg_tx *tx); /* durably */
void vg_tx_end(vg_tx *tx);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_tx, vg_tx_end)

/* A writer that is silent for a second while another waits counts as frozen, and is cut off. This one says
 * that it will be silent. */
VG_MUST_USE vg_status vg_tx_take_long(vg_tx *tx);

/* Overwrites what deleted rows left in SQLite's log. It fails while an older snapshot is being read. */
VG_MUST_USE vg_status vg_store_scrub(vg_store *store);

/* NULL reads as 0 and as empty. Text in vg_rows ends in a NUL. */
typedef struct {
    enum {
        VG_NUMBER,
        VG_TEXT,
        VG_BLOB
    } type;
    int64_t number;
    vg_span bytes;
} vg_value;

static inline vg_value vg_number(int64_t number) {
    return (vg_value){VG_NUMBER, number};
}

static inline vg_value vg_text(const char *text) {
    return (vg_value){VG_TEXT, 0, vg_span_of_text(text)};
}

static inline vg_value vg_blob(vg_span bytes) {
    return (vg_value){VG_BLOB, 0, bytes};
}

static inline char *vg_value_text(vg_value value) {
    return (char *)value.bytes.data;
}

typedef struct {
    const char *text;
    const vg_value *parameters;
    size_t count;
} vg_sql;

/* VG_SQL("SELECT name FROM doors WHERE name > $1", vg_text(after)) */
#define VG_SQL(query, ...)                                                                                   \
    ((vg_sql){(query), (const vg_value[]){{0}, __VA_ARGS__} + 1,                                             \
              sizeof((const vg_value[]){{0}, __VA_ARGS__}) / sizeof(vg_value) - 1})

typedef struct {
    size_t count;
    const vg_value **at; /* at[row][column] */
} vg_rows;

VG_MUST_USE vg_status vg_execute(vg_tx *tx, vg_sql sql);
VG_MUST_USE vg_status vg_query(vg_tx *tx, vg_sql sql, vg_rows *rows);

/* The first row, or NULL. */
VG_MUST_USE vg_status vg_query_row(vg_tx *tx, vg_sql sql, const vg_value **row);

/* The first column of the first row, or 0. */
VG_MUST_USE vg_status vg_query_number(vg_tx *tx, vg_sql sql, int64_t *number);

/* For results too large to hold. A row lasts for its call, which may not use the transaction. */
typedef vg_status vg_row_handler(void *context, const vg_value *row, size_t columns);
VG_MUST_USE vg_status vg_query_each(vg_tx *tx, vg_sql sql, vg_row_handler *each, void *context);
