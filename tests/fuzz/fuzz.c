#include "tests/fuzz/fuzz.h"

#include "cli/shell/process.h"
#include "common/base/file.h"
#include "common/config/config.h"

#include <math.h>

enum {
    EDIT_BYTES = 8
};

static GPtrArray *seeds;
static char *scratch;

void vg_must(vg_status status) {
    if (status.code == VG_OK)
        return;
    fprintf(stderr, "finding: %s: %s\n", vg_code_name(status.code), status.message);
    abort();
}

static void remove_scratch(void) {
    vg_must(vg_folder_remove(scratch));
}

const GPtrArray *vg_fuzz_start(void) {
    vg_must(vg_process_start());
    vg_config_ignore_environment();
    /* GLib only warns when it is misused, and carries on. */
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    scratch = g_dir_make_tmp("veingate-fuzz-XXXXXX", NULL);
    g_assert(scratch);
    atexit(remove_scratch);
    seeds = g_ptr_array_new();
    vg_target.start();
    return seeds;
}

vg_status vg_fuzz_run(vg_span input) {
    size_t count = 1;
    while (vg_target.readers[count])
        count++;
    size_t chosen = vg_fuzz_take(&input, 1) % count;
    vg_status status = vg_target.readers[chosen](input);
    if (status.code == VG_INTERNAL || !g_utf8_validate(status.message, -1, NULL))
        vg_must(status);
    return status;
}

void vg_fuzz_seed(vg_fuzz_reader *reader, vg_span input) {
    uint8_t index = 0;
    while (vg_target.readers[index] != reader)
        index++;
    GByteArray *seed = g_byte_array_append(g_byte_array_new(), &index, 1);
    g_ptr_array_add(seeds, g_byte_array_free_to_bytes(g_byte_array_append(seed, input.data, input.size)));
}

void vg_fuzz_seed_edits(vg_fuzz_reader *reader, size_t choices) {
    for (size_t choice = 0; choice < choices; choice++) {
        uint8_t input[1 + 2 * EDIT_BYTES] = {choice};
        vg_fuzz_seed(reader, vg_span_of(input));
    }
}

uint64_t vg_fuzz_take(vg_span *input, size_t count) {
    uint64_t value = 0;
    for (size_t i = 0; i < count && input->size; i++, input->size--)
        value |= (uint64_t)*input->data++ << 8 * i;
    return value;
}

/* An edit of all zeros changes nothing. */
static void apply_edit(GByteArray *file, vg_span *edits) {
    static const float EXTREMES[] = {0,      -1,     NAN,     INFINITY, 3e38f, -3e38f,
                                     1e-44f, 999999, -999999, 1e-20f,   1e12f};
    unsigned kind = vg_fuzz_take(edits, 1), place = vg_fuzz_take(edits, 3);
    uint32_t value = vg_fuzz_take(edits, 4);
    /* The reach runs from 16 bytes to the whole file, since headers are small and lie at one end. */
    size_t at = place % MIN(file->len, (size_t)16 << (kind >> 4));
    at = kind & 8 ? file->len - 1 - at : at;
    size_t left = file->len - at;
    switch (kind & 7) {
    case 1:
        memcpy(file->data + at, &value, MIN(sizeof value, left));
        break;
    case 2:
    case 3: /* one float, or a run of them */
        for (size_t run = kind & 1 ? value >> 16 : 0, i = at / 4; i <= at / 4 + run && i < file->len / 4; i++)
            memcpy(file->data + 4 * i, &EXTREMES[value % G_N_ELEMENTS(EXTREMES)], 4);
        break;
    case 4:
        memset(file->data + at, (uint8_t)value, MIN(value >> 16, left));
        break;
    case 5:
        g_byte_array_remove_range(file, at, MIN(value, left));
        break;
    case 6:
        g_byte_array_append(file, (uint8_t *)&value, 1 + place % sizeof value);
        break;
    default:
        file->data[at] ^= (uint8_t)value;
    }
}

GBytes *vg_edited(vg_span original, vg_span edits) {
    g_autoptr(GByteArray) file = g_byte_array_append(g_byte_array_new(), original.data, original.size);
    while (edits.size && file->len)
        apply_edit(file, &edits);
    /* A block of the exact size, so that the sanitizer sees a read past its end. */
    return g_bytes_new(file->data, file->len);
}

char *vg_scratch_path(const char *name) {
    return g_build_filename(scratch, name, NULL);
}

char *vg_scratch_file(const char *name, vg_span contents) {
    char *path = vg_scratch_path(name);
    g_autofree char *folder = g_path_get_dirname(path);
    vg_must(vg_folder_make(folder, 0700));
    remove(path);
    if (!g_file_set_contents_full(path, (const char *)contents.data, (gssize)contents.size,
                                  G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        g_error("cannot write %s", path);
    return path;
}
