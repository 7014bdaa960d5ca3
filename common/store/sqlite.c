#include "common/store/driver.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

struct vg_connection {
    sqlite3 *database;
    GHashTable *statements;
};

static vg_status failure(vg_connection *connection) {
    sqlite3 *database = connection->database;
    if (sqlite3_errcode(database) != SQLITE_IOERR)
        return vg_store_failure(sqlite3_errmsg(database));
    return vg_store_failure("disk I/O error: is the disk full, or failing?");
}

static vg_status script(vg_connection *connection, const char *text) {
    return sqlite3_exec(connection->database, text, NULL, NULL, NULL) ? failure(connection) : vg_ok();
}

static vg_status begin_write(vg_connection *connection) {
    return script(connection, "BEGIN IMMEDIATE");
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

static vg_status connect_to(const char *path, vg_access access, vg_connection **opened) {
    vg_connection *connection = *opened = g_new0(vg_connection, 1);
    connection->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
    /* SQLite would make the file readable by all. */
    int made = access == VG_CREATE ? open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600) : -1;
    if (made >= 0)
        close(made);
    int flags = SQLITE_OPEN_NOMUTEX | (access == VG_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE);
    if (sqlite3_open_v2(path, &connection->database, flags, NULL))
        return vg_within(path, failure(connection));
    sqlite3_busy_timeout(connection->database, VG_LOCK_WAIT_MS);
    if (access == VG_READ)
        return vg_ok();
    return vg_within(path, script(connection, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                                              "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY"));
}

static void disconnect(vg_connection *connection) {
    g_hash_table_unref(connection->statements);
    sqlite3_close(connection->database);
    g_free(connection);
}

static int bind_value(sqlite3_stmt *statement, int place, vg_value value) {
    /* A NULL pointer would bind NULL instead of an empty value. */
    const void *data = value.bytes.size ? value.bytes.data : (const void *)"";
    if (value.type == VG_NUMBER)
        return sqlite3_bind_int64(statement, place, value.number);
    if (value.type == VG_TEXT)
        return sqlite3_bind_text64(statement, place, data, value.bytes.size, SQLITE_STATIC, SQLITE_UTF8);
    return sqlite3_bind_blob64(statement, place, data, value.bytes.size, SQLITE_STATIC);
}

static vg_value column_value(sqlite3_stmt *statement, int column) {
    int type = sqlite3_column_type(statement, column);
    if (type != SQLITE_TEXT && type != SQLITE_BLOB)
        return vg_number(sqlite3_column_int64(statement, column));
    const uint8_t *data = sqlite3_column_blob(statement, column);
    return (vg_value){
        type == SQLITE_TEXT ? VG_TEXT : VG_BLOB, 0, {data, (size_t)sqlite3_column_bytes(statement, column)}};
}

static vg_status step_through(vg_connection *connection, sqlite3_stmt *statement, vg_sql sql,
                              vg_row_handler *each, void *context) {
    /* To SQLite $2 is a name, and its place is where it first appears. */
    for (int place = 1; place <= sqlite3_bind_parameter_count(statement); place++) {
        size_t number = strtoul(sqlite3_bind_parameter_name(statement, place) + 1, NULL, 10);
        if (number < 1 || number > sql.count || bind_value(statement, place, sql.parameters[number - 1]))
            return vg_fail(VG_INTERNAL, "the store refused parameter %zu of a query", number);
    }
    int result;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW && each) {
        vg_value row[VG_MOST_COLUMNS];
        int columns = MIN(sqlite3_column_count(statement), VG_MOST_COLUMNS);
        for (int column = 0; column < columns; column++)
            row[column] = column_value(statement, column);
        VG_TRY(each(context, row, (size_t)columns));
    }
    return result == SQLITE_DONE || result == SQLITE_ROW ? vg_ok() : failure(connection);
}

static vg_status run(vg_connection *connection, vg_sql sql, G_GNUC_UNUSED bool large, vg_row_handler *each,
                     void *context) {
    sqlite3_stmt *statement = g_hash_table_lookup(connection->statements, sql.text);
    if (!statement) {
        if (sqlite3_prepare_v3(connection->database, sql.text, -1, SQLITE_PREPARE_PERSISTENT, &statement,
                               NULL))
            return failure(connection);
        g_hash_table_insert(connection->statements, g_strdup(sql.text), statement);
    }
    vg_status status = step_through(connection, statement, sql, each, context);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return status;
}

static vg_status scrub(vg_connection *connection) {
    /* Writers wait behind a checkpoint, so it must not wait long for a backup to finish reading. */
    sqlite3_busy_timeout(connection->database, 100);
    int result =
        sqlite3_wal_checkpoint_v2(connection->database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    vg_status status = result ? failure(connection) : vg_ok();
    sqlite3_busy_timeout(connection->database, VG_LOCK_WAIT_MS);
    return status;
}

const vg_driver vg_sqlite_driver = {
    connect_to, disconnect, script,
    run,        scrub,      begin_write,
    "BEGIN",    "",         "SELECT COUNT(*) FROM sqlite_master WHERE name = $1",
};
