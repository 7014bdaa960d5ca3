#include "common/store/driver.h"

#include "common/log/log.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

enum {
    BYTEA_TYPE = 17,
    BIGINT_TYPE = 20,
    INTEGER_TYPE = 23,
    TEXT_TYPE = 25,
    BINARY = 1
};

struct vg_connection {
    PGconn *server;
    GHashTable *statements; /* text to name */
};

static vg_status check(vg_connection *connection, const PGresult *result) {
    ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_SINGLE_TUPLE)
        return vg_ok();
    /* The first line alone: the detail after it quotes row values. */
    const char *message = PQerrorMessage(connection->server);
    g_autofree char *first_line = g_strndup(message, strcspn(message, "\n"));
    return vg_store_failure(first_line);
}

static vg_status script(vg_connection *connection, const char *text) {
    g_autoptr(PGresult) result = PQexec(connection->server, text);
    VG_TRY(check(connection, result));
    /* PostgreSQL answers the COMMIT of a failed transaction with success, and this tag. */
    if (!strcmp(text, "COMMIT") && !strcmp(PQcmdStatus(result), "ROLLBACK"))
        return vg_fail(VG_UNAVAILABLE, "the store rolled the transaction back: try again");
    return vg_ok();
}

static void ignore_notice(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const char *notice) {}

static vg_status connect_to(const char *url, vg_access access, vg_connection **opened) {
    vg_connection *connection = *opened = g_new0(vg_connection, 1);
    connection->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    PQconninfoOption *parsed = PQconninfoParse(url, NULL);
    /* libpq's own message would quote the URL, password and all. */
    if (!parsed)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the store's URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE");
    PQconninfoFree(parsed);
    const char *keys[] = {"connect_timeout", "tcp_user_timeout", "application_name",
                          "dbname",          "client_encoding",  NULL};
    const char *values[] = {"3", "10000", "veingate", url, "UTF8", NULL};
    connection->server = PQconnectdbParams(keys, values, true);
    if (PQstatus(connection->server) != CONNECTION_OK)
        return check(connection, NULL);
    PQsetNoticeProcessor(connection->server, ignore_notice, NULL);
    /* A plan made while a table was small would otherwise scan it for ever. */
    VG_TRY(script(connection, "SET enable_seqscan = off; SET jit = off; SET lock_timeout = '5s';"
                              "SELECT set_config('synchronous_commit', 'on', false) WHERE "
                              "current_setting('synchronous_commit') = 'off'"));
    return access == VG_READ ? script(connection, "SET default_transaction_read_only = on") : vg_ok();
}

static void disconnect(vg_connection *connection) {
    g_hash_table_unref(connection->statements);
    PQfinish(connection->server);
    g_free(connection);
}

static vg_status prepare(vg_connection *connection, vg_sql sql, const char **name) {
    if ((*name = g_hash_table_lookup(connection->statements, sql.text)))
        return vg_ok();
    Oid types[VG_MOST_COLUMNS];
    for (size_t i = 0; i < sql.count; i++)
        types[i] = (Oid[]){
            [VG_NUMBER] = BIGINT_TYPE, [VG_TEXT] = TEXT_TYPE, [VG_BLOB] = BYTEA_TYPE}[sql.parameters[i].type];
    g_autofree char *next = g_strdup_printf("q%u", g_hash_table_size(connection->statements));
    g_autoptr(PGresult) result = PQprepare(connection->server, next, sql.text, (int)sql.count, types);
    VG_TRY(check(connection, result));
    *name = next;
    g_hash_table_insert(connection->statements, g_strdup(sql.text), g_steal_pointer(&next));
    return vg_ok();
}

static vg_status send_query(vg_connection *connection, vg_sql sql) {
    if (sql.count > VG_MOST_COLUMNS)
        return vg_fail(VG_INTERNAL, "a query has too many parameters");
    const char *name, *values[VG_MOST_COLUMNS];
    VG_TRY(prepare(connection, sql, &name));
    int64_t numbers[VG_MOST_COLUMNS];
    int sizes[VG_MOST_COLUMNS], formats[VG_MOST_COLUMNS];
    for (size_t i = 0; i < sql.count; i++) {
        numbers[i] = GINT64_TO_BE(sql.parameters[i].number);
        vg_span bytes =
            sql.parameters[i].type == VG_NUMBER ? vg_span_of(numbers[i]) : sql.parameters[i].bytes;
        values[i] = bytes.size ? (const char *)bytes.data : "";
        sizes[i] = (int)bytes.size;
        formats[i] = BINARY;
    }
    return PQsendQueryPrepared(connection->server, name, (int)sql.count, values, sizes, formats, BINARY)
               ? vg_ok()
               : check(connection, NULL);
}

static vg_value column_value(const PGresult *result, int row, int column) {
    vg_span bytes = {(const uint8_t *)PQgetvalue(result, row, column),
                     (size_t)PQgetlength(result, row, column)};
    Oid type = PQftype(result, column);
    if (type != BIGINT_TYPE && type != INTEGER_TYPE)
        return (vg_value){type == BYTEA_TYPE ? VG_BLOB : VG_TEXT, 0, bytes};
    uint64_t number = bytes.size && bytes.data[0] >= 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << 8 | bytes.data[i];
    return vg_number((int64_t)number);
}

static vg_status hand_over(const PGresult *result, vg_row_handler *each, void *context) {
    int columns = MIN(PQnfields(result), VG_MOST_COLUMNS);
    for (int at = 0; each && at < PQntuples(result); at++) {
        vg_value row[VG_MOST_COLUMNS];
        for (int column = 0; column < columns; column++)
            row[column] = column_value(result, at, column);
        VG_TRY(each(context, row, (size_t)columns));
    }
    return vg_ok();
}

static vg_status run(vg_connection *connection, vg_sql sql, bool large, vg_row_handler *each, void *context) {
    VG_TRY(send_query(connection, sql));
    if (large)
        PQsetSingleRowMode(connection->server);
    vg_status status = vg_ok();
    for (PGresult *result; (result = PQgetResult(connection->server)); PQclear(result)) {
        if (status.code == VG_OK)
            status = check(connection, result);
        if (status.code == VG_OK)
            status = hand_over(result, each, context);
    }
    return status;
}

/* An advisory lock needs no table, so it also orders two coordinators that both start on an empty database.
 */
#define LOCK_CLASS "hashtext('veingate')"
#define LOCK_OBJECT "hashtext(current_schema())"
#define LONG_WRITER "'veingate (long write)'"

/* Ends the session of a holder of the lock that the server has been waiting on for a second. Its transaction
 * is rolled back, and fails if it ever wakes. A role may end its own sessions without any privilege. */
static vg_status cut_off_frozen_writer(vg_connection *connection) {
    g_autoptr(PGresult) ended = PQexec(
        connection->server,
        "ROLLBACK; SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)"
        " WHERE locktype = 'advisory' AND granted AND datname = current_database()"
        " AND classid = " LOCK_CLASS "::oid AND objid = " LOCK_OBJECT "::oid AND wait_event_type = 'Client'"
        " AND state_change < clock_timestamp() - interval '1s' AND application_name <> " LONG_WRITER);
    if (PQntuples(ended))
        vg_log(VG_LOG_WARNING, "cut off a writer that held the store's lock and was silent for a second");
    return check(connection, ended);
}

/* The idle limit is for a frozen holder that we may not cut off, being of another role. */
static vg_status begin_write(vg_connection *connection) {
    static const char LOCK_NOT_AVAILABLE[] = "55P03";
    gint64 until = g_get_monotonic_time() + VG_LOCK_WAIT_MS * G_TIME_SPAN_MILLISECOND;
    for (;;) {
        g_autoptr(PGresult) result = PQexec(
            connection->server, "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '200ms';"
                                "SET LOCAL idle_in_transaction_session_timeout = '30s';"
                                "SELECT pg_advisory_xact_lock(" LOCK_CLASS ", " LOCK_OBJECT ");"
                                "SET LOCAL lock_timeout = '5s'");
        if (g_strcmp0(PQresultErrorField(result, PG_DIAG_SQLSTATE), LOCK_NOT_AVAILABLE) != 0)
            return check(connection, result);
        if (g_get_monotonic_time() >= until)
            return vg_store_failure("another process has held its write lock for too long");
        VG_TRY(cut_off_frozen_writer(connection));
    }
}

const vg_driver vg_postgresql_driver = {
    connect_to,
    disconnect,
    script,
    run,
    NULL,
    begin_write,
    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL application_name = " LONG_WRITER,
    "SELECT COUNT(to_regclass($1))",
};
