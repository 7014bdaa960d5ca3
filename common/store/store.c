#include "common/store/driver.h"

#include "common/base/lock.h"
#include "common/metrics/metrics.h"

enum {
    MOST_CONNECTIONS = 16
};

struct vg_store {
    const vg_driver *driver;
    char *location;
    vg_access access;
    pthread_mutex_t lock;
    pthread_cond_t released;
    GQueue idle;
    int in_use;
    /* This process's writers, first come first served: a bulk job cannot starve a door between its batches.
     */
    GQueue writers;
};

const vg_driver *vg_store_driver(const vg_store *store) {
    return store->driver;
}

vg_status vg_store_failure(const char *cause) {
    vg_record(VG_METRIC_STORE_FAILURES, 1);
    return vg_fail(VG_UNAVAILABLE, "the store failed: %s; `veingate doctor` checks it", cause);
}

static vg_status await_turn(vg_store *store, vg_access access, vg_connection **idle) {
    gint64 until = g_get_monotonic_time() + VG_LOCK_WAIT_MS * G_TIME_SPAN_MILLISECOND;
    VG_HOLD(&store->lock);
    if (access == VG_WRITE) {
        pthread_cond_t turn = PTHREAD_COND_INITIALIZER;
        g_queue_push_tail(&store->writers, &turn);
        while (g_queue_peek_head(&store->writers) != &turn)
            if (!vg_wait_until(&turn, &store->lock, until) && g_queue_peek_head(&store->writers) != &turn) {
                g_queue_remove(&store->writers, &turn);
                return vg_fail(VG_UNAVAILABLE,
                               "the store is busy: no turn to write came within %d ms; try again shortly",
                               VG_LOCK_WAIT_MS);
            }
        store->writers.head->data = NULL;
    } else {
        while (store->in_use >= MOST_CONNECTIONS)
            if (!vg_wait_until(&store->released, &store->lock, until))
                return vg_fail(VG_UNAVAILABLE,
                               "the store is busy: all %d connections are in use; try again shortly",
                               MOST_CONNECTIONS);
        store->in_use++;
    }
    *idle = g_queue_pop_head(&store->idle);
    return vg_ok();
}

static void end_turn(vg_store *store, vg_access access, vg_connection *reusable) {
    VG_HOLD(&store->lock);
    if (reusable)
        g_queue_push_head(&store->idle, reusable);
    if (access == VG_WRITE) {
        g_queue_pop_head(&store->writers);
        if (store->writers.head)
            pthread_cond_signal(store->writers.head->data);
    } else {
        store->in_use--;
        pthread_cond_signal(&store->released);
    }
}

/* `first` is a script, or NULL to begin writing. */
static vg_status run_first(const vg_driver *driver, vg_connection *connection, const char *first) {
    return first ? driver->script(connection, first) : driver->begin_write(connection);
}

/* Takes a turn and a connection on which `first` has run. An idle one may have died since it was used. */
static vg_status take_connection(vg_store *store, vg_access access, const char *first,
                                 vg_connection **connection) {
    const vg_driver *driver = store->driver;
    VG_TRY(await_turn(store, access, connection));
    if (*connection && run_first(driver, *connection, first).code == VG_OK)
        return vg_ok();
    if (*connection)
        driver->disconnect(*connection);
    vg_status status = driver->connect(store->location, store->access, connection);
    if (status.code == VG_OK)
        status = run_first(driver, *connection, first);
    if (status.code != VG_OK) {
        driver->disconnect(g_steal_pointer(connection));
        end_turn(store, access, NULL);
    }
    return status;
}

vg_status vg_store_open(const char *location, vg_access access, vg_store **store) {
    bool server = g_str_has_prefix(location, "postgresql://") || g_str_has_prefix(location, "postgres://");
    if (!server && strstr(location, "://"))
        return vg_fail(VG_INVALID_ARGUMENT, "a store is a file or a postgresql:// URL");
    g_autoptr(vg_store) opened = g_new(vg_store, 1);
    *opened = (vg_store){server ? &vg_postgresql_driver : &vg_sqlite_driver, g_strdup(location), access,
                         PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    vg_record(VG_METRIC_STORE_FAILURES, 0);
    g_auto(vg_tx) first = {0};
    VG_TRY(vg_tx_begin(opened, VG_READ, NULL, &first));
    *store = g_steal_pointer(&opened);
    return vg_ok();
}

void vg_store_close(vg_store *store) {
    if (!store)
        return;
    for (vg_connection *connection; (connection = g_queue_pop_head(&store->idle));)
        store->driver->disconnect(connection);
    g_free(store->location);
    g_free(store);
}

vg_status vg_tx_begin(vg_store *store, vg_access access, vg_arena *arena, vg_tx *tx) {
    *tx = (vg_tx){arena, store, NULL, access, g_get_monotonic_time()};
    return take_connection(store, access, access == VG_WRITE ? NULL : store->driver->begin_read,
                           &tx->connection);
}

static vg_status finish(vg_tx *tx, const char *verb) {
    vg_status status = tx->store->driver->script(tx->connection, verb);
    if (status.code != VG_OK)
        tx->store->driver->disconnect(g_steal_pointer(&tx->connection));
    end_turn(tx->store, tx->access, g_steal_pointer(&tx->connection));
    vg_record(VG_METRIC_STORE_SECONDS, vg_seconds_since(tx->began),
              tx->access == VG_WRITE ? "write" : "read");
    return status;
}

vg_status vg_tx_commit(vg_tx *tx) {
    return finish(tx, "COMMIT");
}

void vg_tx_end(vg_tx *tx) {
    if (tx->connection)
        finish(tx, "ROLLBACK");
}

vg_status vg_tx_take_long(vg_tx *tx) {
    return tx->store->driver->script(tx->connection, tx->store->driver->take_long);
}

vg_status vg_store_scrub(vg_store *store) {
    if (!store->driver->scrub)
        return vg_ok();
    vg_connection *connection;
    VG_TRY(take_connection(store, VG_WRITE, "", &connection));
    vg_status status = store->driver->scrub(connection);
    end_turn(store, VG_WRITE, connection);
    return status;
}

vg_status vg_execute(vg_tx *tx, vg_sql sql) {
    return tx->store->driver->run(tx->connection, sql, false, NULL, NULL);
}

vg_status vg_query_each(vg_tx *tx, vg_sql sql, vg_row_handler *each, void *context) {
    return tx->store->driver->run(tx->connection, sql, true, each, context);
}

typedef struct {
    vg_arena *arena;
    GPtrArray *rows;
} collection;

static vg_status keep_row(void *context, const vg_value *row, size_t columns) {
    collection *kept = context;
    vg_value *copy = vg_arena_copy(kept->arena, row, columns * sizeof *row);
    for (size_t i = 0; i < columns; i++)
        copy[i].bytes.data =
            row[i].bytes.size ? vg_arena_copy(kept->arena, row[i].bytes.data, row[i].bytes.size) : "";
    g_ptr_array_add(kept->rows, copy);
    return vg_ok();
}

vg_status vg_query(vg_tx *tx, vg_sql sql, vg_rows *rows) {
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    VG_TRY(tx->store->driver->run(tx->connection, sql, false, keep_row, &(collection){tx->arena, found}));
    *rows = (vg_rows){found->len, vg_arena_copy(tx->arena, found->pdata, found->len * sizeof(void *))};
    return vg_ok();
}

vg_status vg_query_row(vg_tx *tx, vg_sql sql, const vg_value **row) {
    vg_rows rows;
    VG_TRY(vg_query(tx, sql, &rows));
    *row = rows.count ? rows.at[0] : NULL;
    return vg_ok();
}

vg_status vg_query_number(vg_tx *tx, vg_sql sql, int64_t *number) {
    const vg_value *row;
    VG_TRY(vg_query_row(tx, sql, &row));
    *number = row ? row[0].number : 0;
    return vg_ok();
}
