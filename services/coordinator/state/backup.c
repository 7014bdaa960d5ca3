#include "services/coordinator/state/backup.h"

#include "common/store/schema.h"

#include <sodium.h>

#define STREAM(name) crypto_secretstream_xchacha20poly1305_##name

enum {
    FORMAT_VERSION = 1,
    CHUNK_BYTES = 1 << 20,
    LARGEST_CHUNK_BYTES = 600 << 20,
    MOST_CHUNK_CELLS = 1 << 16
};
static const char MAGIC[8] = "VGBACKUP";

typedef struct {
    char magic[8];
    uint32_t format_version, schema_version;
    int64_t key_id;
    uint8_t stream[STREAM(HEADERBYTES)];
} header;

static vg_status each_row(vg_tx *tx, const char *table, vg_row_handler *each, void *context) {
    g_autofree char *text = g_strconcat("SELECT * FROM ", table, NULL);
    return vg_query_each(tx, VG_SQL(text), each, context);
}

typedef struct {
    vg_tx *tx;
    const char *table;
} destination;

static vg_status insert_row(void *context, const vg_value *row, size_t columns) {
    const destination *into = context;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "INSERT INTO %s VALUES (", into->table);
    for (size_t i = 1; i <= columns; i++)
        g_string_append_printf(text, "$%zu%c", i, i < columns ? ',' : ')');
    return vg_execute(into->tx, (vg_sql){text->str, row, columns});
}

vg_status vg_tables_copy(vg_tx *from, vg_tx *into) {
    for (const char *const *table = vg_tables; *table; table++)
        VG_TRY(each_row(from, *table, insert_row, &(destination){into, *table}));
    return vg_ok();
}

vg_status vg_tables_empty(vg_tx *tx) {
    for (const char *const *table = vg_tables; *table; table++) {
        g_autofree char *text = g_strconcat("DELETE FROM ", *table, NULL);
        VG_TRY(vg_execute(tx, VG_SQL(text)));
    }
    return vg_ok();
}

static vg_status backup_key(vg_keyring *keys, int64_t id, vg_key *key) {
    g_auto(vg_key) master = {0};
    VG_TRY(vg_keyring_get(keys, VG_KEY_MASTER, id, &master));
    *key = vg_key_derive(&master, "backups");
    return vg_ok();
}

typedef struct {
    vg_status (*write)(void *context, vg_span piece);
    void *context;
    header head;
    STREAM(state) stream;
    const char *table;
    vg_arena *arena; /* holds the chunk being filled */
    PbTableRows *chunk;
    size_t chunk_bytes;
} writer;

static void start_chunk(writer *out) {
    vg_arena_free(out->arena);
    out->arena = vg_arena_new();
    out->chunk = vg_new(out->arena, PbTableRows);
    out->chunk_bytes = 0;
}

static vg_status flush(writer *out, uint8_t tag) {
    out->chunk->table = (char *)out->table;
    vg_span plain = vg_message_pack(out->arena, out->chunk);
    uint32_t size = (uint32_t)plain.size + STREAM(ABYTES);
    uint8_t *framed = memcpy(vg_arena_alloc(out->arena, sizeof size + size, 1), &size, sizeof size);
    STREAM(push)
    (&out->stream, framed + sizeof size, NULL, plain.data, plain.size, (const uint8_t *)&out->head,
     sizeof out->head, tag);
    /* A model makes a chunk larger than clients accept by default. */
    for (size_t sent = 0; sent < sizeof size + size; sent += CHUNK_BYTES)
        VG_TRY(
            out->write(out->context, (vg_span){framed + sent, MIN(CHUNK_BYTES, sizeof size + size - sent)}));
    start_chunk(out);
    return vg_ok();
}

static vg_status add_row(void *context, const vg_value *row, size_t columns) {
    writer *out = context;
    out->chunk->columns = (uint32_t)columns;
    for (const vg_value *value = row; value < row + columns; value++) {
        PbCell *cell = vg_new(out->arena, PbCell);
        cell->value_case = value->type == VG_NUMBER ? PbCell_case(VALUE_NUMBER)
                           : value->type == VG_TEXT ? PbCell_case(VALUE_TEXT)
                                                    : PbCell_case(VALUE_BLOB);
        if (value->type == VG_NUMBER)
            cell->number = value->number;
        else
            cell->blob = (ProtobufCBinaryData){
                value->bytes.size, vg_arena_copy(out->arena, value->bytes.data, value->bytes.size)};
        vg_append(out->arena, out->chunk, cells, cell);
        out->chunk_bytes += value->bytes.size;
    }
    return out->chunk_bytes >= CHUNK_BYTES || out->chunk->n_cells >= MOST_CHUNK_CELLS
               ? flush(out, STREAM(TAG_MESSAGE))
               : vg_ok();
}

static vg_status write_tables(vg_work *work, writer *out) {
    VG_TRY(out->write(out->context, vg_span_of(out->head)));
    for (const char *const *table = vg_tables; *table; table++) {
        VG_TRY(each_row(&work->tx, out->table = *table, add_row, out));
        VG_TRY(flush(out, table[1] ? STREAM(TAG_MESSAGE) : STREAM(TAG_FINAL)));
    }
    return vg_ok();
}

vg_status vg_backup_write(vg_work *work, vg_status (*write)(void *context, vg_span piece), void *context) {
    g_auto(vg_key) key = {0};
    VG_TRY(backup_key(work->site->keys, work->row.key_id, &key));
    writer out = {write, context, {"", FORMAT_VERSION, VG_SCHEMA_VERSION, work->row.key_id}};
    memcpy(out.head.magic, MAGIC, sizeof MAGIC);
    STREAM(init_push)(&out.stream, out.head.stream, key.bytes);
    start_chunk(&out);
    vg_status status = write_tables(work, &out);
    vg_arena_free(out.arena);
    sodium_memzero(&out.stream, sizeof out.stream);
    return status;
}

static vg_status load_rows(vg_arena *arena, vg_span plain, vg_tx *into) {
    PbTableRows *chunk;
    VG_TRY(vg_message_unpack(arena, &PbTableRows_type, plain, &chunk));
    if (!g_strv_contains(vg_tables, chunk->table) ||
        (chunk->n_cells && (!chunk->columns || chunk->n_cells % chunk->columns)))
        return vg_fail(VG_DATA_LOSS,
                       "the backup holds rows that do not fit the store: try an earlier backup");
    vg_value *values = vg_arena_array(arena, vg_value, chunk->n_cells);
    for (size_t i = 0; i < chunk->n_cells; i++) {
        const PbCell *cell = chunk->cells[i];
        if (cell->value_case == PbCell_case(VALUE_NUMBER))
            values[i] = vg_number(cell->number);
        else
            values[i] = (vg_value){cell->value_case == PbCell_case(VALUE_TEXT) ? VG_TEXT : VG_BLOB, 0,
                                   vg_span_of_field(cell->blob)};
    }
    for (size_t first = 0; first < chunk->n_cells; first += chunk->columns)
        VG_TRY(insert_row(&(destination){into, chunk->table}, values + first, chunk->columns));
    return vg_ok();
}

static vg_status load_chunk(FILE *file, const header *head, STREAM(state) * stream, vg_tx *into,
                            uint8_t *tag) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    uint32_t size;
    if (fread(&size, sizeof size, 1, file) != 1)
        return vg_fail(VG_DATA_LOSS, "the backup is truncated: copy it again, or try an earlier one");
    if (size < STREAM(ABYTES) || size > LARGEST_CHUNK_BYTES)
        return vg_fail(VG_DATA_LOSS, "the backup is damaged; copy it again, or try an earlier one");
    uint8_t *sealed = vg_arena_keep(arena, g_malloc(size), g_free);
    if (fread(sealed, size, 1, file) != 1)
        return vg_fail(VG_DATA_LOSS,
                       "the backup is truncated or damaged: copy it again, or try an earlier one");
    uint8_t *plain = vg_arena_alloc(arena, size, 1);
    if (STREAM(pull)(stream, plain, NULL, tag, sealed, size, (const uint8_t *)head, sizeof *head))
        return vg_fail(VG_DATA_LOSS, "the backup is damaged; copy it again, or try an earlier one");
    return load_rows(arena, (vg_span){plain, size - STREAM(ABYTES)}, into);
}

vg_status vg_backup_load(FILE *file, vg_keyring *keys, vg_tx *into) {
    header head;
    if (fread(&head, sizeof head, 1, file) != 1 || memcmp(head.magic, MAGIC, sizeof MAGIC) != 0)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "this is not a Veingate backup: give a file that `veingate backup` wrote");
    if (head.format_version != FORMAT_VERSION || head.schema_version != VG_SCHEMA_VERSION)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the backup has format %u and schema %u, from a newer Veingate: upgrade this one",
                       head.format_version, head.schema_version);
    g_auto(vg_key) key = {0};
    VG_TRY(backup_key(keys, head.key_id, &key));
    STREAM(state) stream;
    STREAM(init_pull)(&stream, head.stream, key.bytes);
    vg_status status = vg_ok();
    for (uint8_t tag = 0; tag != STREAM(TAG_FINAL) && status.code == VG_OK;)
        status = load_chunk(file, &head, &stream, into, &tag);
    sodium_memzero(&stream, sizeof stream);
    return status.code == VG_OK && fgetc(file) != EOF
               ? vg_fail(
                     VG_DATA_LOSS,
                     "the backup is damaged: it goes on after its end; copy it again, or try an earlier one")
               : status;
}
