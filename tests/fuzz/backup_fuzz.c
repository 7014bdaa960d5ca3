/* Restoring and verifying a backup: one that is damaged, and one that is well sealed but holds wrong rows. */
#include "services/coordinator/state/backup.h"
#include "services/coordinator/state/founding.h"
#include "tests/fuzz/site.h"

#include <sodium.h>

#define STREAM(name) crypto_secretstream_xchacha20poly1305_##name

enum {
    NONCE_AT = 24,
    HEADER_BYTES = NONCE_AT + STREAM(HEADERBYTES)
};

static vg_fuzz_site served;
static vg_site *site;
static vg_key key;
static GByteArray *original;
static GArray *chunks; /* of vg_span: the original's plaintext */

/* Nothing is committed, so each input meets the same store. */
static vg_status restore(vg_span backup) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    FILE *file = fmemopen(vg_arena_copy(arena, backup.data, backup.size), backup.size, "r");
    g_auto(vg_work) work = {site, arena, VG_SYSTEM_CALLER};
    int64_t holds;
    vg_must(vg_founding_begin(&work, &holds));
    vg_status loaded = vg_found_from_backup(&work, file);
    fclose(file);
    VG_TRY(loaded);
    size_t replayed;
    VG_TRY(vg_founding_settle(&work, "restored", &replayed));
    vg_census census;
    return vg_site_verify(&work, &census);
}

static vg_status restore_with_chunk(size_t index, vg_span rows) {
    g_autoptr(GByteArray) file = g_byte_array_append(g_byte_array_new(), original->data, HEADER_BYTES);
    STREAM(state) stream;
    STREAM(init_push)(&stream, file->data + NONCE_AT, key.bytes);
    for (size_t i = 0; i < chunks->len; i++) {
        vg_span plain = i == index ? rows : g_array_index(chunks, vg_span, i);
        uint32_t size = plain.size + STREAM(ABYTES);
        g_byte_array_append(file, (uint8_t *)&size, sizeof size);
        g_byte_array_set_size(file, file->len + size);
        uint8_t tag = i + 1 < chunks->len ? STREAM(TAG_MESSAGE) : STREAM(TAG_FINAL);
        STREAM(push)
        (&stream, file->data + file->len - size, NULL, plain.data, plain.size, file->data, HEADER_BYTES, tag);
    }
    return restore((vg_span){file->data, file->len});
}

static vg_status with_damage(vg_span input) {
    g_autoptr(GBytes) file = vg_edited((vg_span){original->data, original->len}, input);
    vg_span damaged = vg_span_of_bytes(file);
    if (!damaged.size)
        return vg_ok();
    VG_TRY(restore(damaged));
    g_assert(vg_span_equal(damaged, (vg_span){original->data, original->len}));
    return vg_ok();
}

static vg_status with_edited_chunk(vg_span input) {
    size_t index = vg_fuzz_take(&input, 1) % chunks->len;
    g_autoptr(GBytes) rows = vg_edited(g_array_index(chunks, vg_span, index), input);
    return restore_with_chunk(index, vg_span_of_bytes(rows));
}

static vg_status with_other_cell(vg_span input) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    size_t index = vg_fuzz_take(&input, 1) % chunks->len;
    PbTableRows *rows;
    vg_must(vg_message_unpack(arena, &PbTableRows_type, g_array_index(chunks, vg_span, index), &rows));
    if (!rows->n_cells)
        return vg_ok();
    PbCell *cell = rows->cells[vg_fuzz_take(&input, 1) % rows->n_cells];
    cell->value_case = vg_fuzz_take(&input, 1) % 4;
    if (cell->value_case == PbCell_case(VALUE_NUMBER))
        cell->number = (int64_t)vg_fuzz_take(&input, sizeof cell->number);
    else
        cell->blob = vg_field_of_span(input);
    return restore_with_chunk(index, vg_message_pack(arena, rows));
}

static vg_status append(void *file, vg_span piece) {
    g_byte_array_append(file, piece.data, piece.size);
    return vg_ok();
}

static void open_chunks(vg_arena *arena) {
    STREAM(state) stream;
    STREAM(init_pull)(&stream, original->data + NONCE_AT, key.bytes);
    chunks = g_array_new(false, false, sizeof(vg_span));
    for (vg_span rest = {original->data + HEADER_BYTES, original->len - HEADER_BYTES}; rest.size;) {
        size_t size = vg_fuzz_take(&rest, sizeof(uint32_t));
        uint8_t *plain = vg_arena_alloc(arena, size, 1);
        int failed = STREAM(pull)(&stream, plain, NULL, NULL, rest.data, size, original->data, HEADER_BYTES);
        g_assert(!failed);
        g_array_append_vals(chunks, &(vg_span){plain, size - STREAM(ABYTES)}, 1);
        rest = (vg_span){rest.data + size, rest.size - size};
    }
}

static void start(void) {
    vg_fuzz_site_start(&served);
    vg_fuzz_site_stop(&served);
    vg_must(vg_site_open(served.config, served.config->store, VG_WRITE, &site));
    g_auto(vg_work) work = {site, served.config->arena, VG_SYSTEM_CALLER};
    vg_must(vg_work_begin(&work, VG_READ));
    vg_must(vg_backup_write(&work, append, original = g_byte_array_new()));
    vg_must(vg_keyring_get(site->keys, VG_KEY_MASTER, work.row.key_id, &key));
    key = vg_key_derive(&key, "backups");
    open_chunks(work.arena);

    vg_fuzz_seed_edits(with_damage, 1);
    vg_fuzz_seed_edits(with_edited_chunk, chunks->len);
    for (guint i = 0; i < chunks->len; i++) {
        uint8_t largest_number[] = {i, 3, 1, 255, 255, 255, 255, 255, 255, 255, 127};
        vg_fuzz_seed(with_other_cell, vg_span_of(largest_number));
    }
}

const vg_fuzz_target vg_target = {start, {with_damage, with_edited_chunk, with_other_cell}, 100};
