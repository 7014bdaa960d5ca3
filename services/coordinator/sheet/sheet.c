#include "services/coordinator/sheet/sheet.h"

#include "common/message/message.h"

#include <csv.h>

enum {
    HEADER_WITHIN_ROWS = 20,
    PIECE_BYTES = 4096
};
static const char FORMULA_MARKS[] = "=+-@\t\r'";

static bool starts_like_formula(const char *text) {
    return *text && strchr(FORMULA_MARKS, *text);
}

void vg_sheet_append_cell(GString *csv, const char *text) {
    if (!*text)
        return;
    g_autofree char *inert = g_strconcat(starts_like_formula(text) ? "'" : "", text, NULL);
    size_t at = csv->len, size = csv_write(NULL, 0, inert, strlen(inert));
    csv_write(g_string_set_size(csv, at + size)->str + at, size, inert, strlen(inert));
}

typedef struct {
    vg_arena *arena;
    vg_sheet sheet;
    vg_sheet_row row;
    size_t column;
    bool after_return;
    const char *problem;
} parsing;

static void on_cell(void *data, size_t size, void *context) {
    parsing *state = context;
    state->column++;
    if (!size || state->problem)
        return;
    if (state->column > VG_SHEET_MAX_COLUMNS || size > VG_TEXT_MAX_BYTES) {
        state->problem = "it has more than 256 columns, or a cell of more than 16384 bytes";
        return;
    }
    while (state->row.n_cells + 1 < state->column)
        vg_append(state->arena, &state->row, cells, "");
    char *text = vg_arena_copy(state->arena, data, size);
    vg_append(state->arena, &state->row, cells, text + (text[0] == '\'' && starts_like_formula(text + 1)));
}

static void on_row(int terminator, void *context) {
    parsing *state = context;
    bool rest_of_line_end = terminator == '\n' && state->after_return && !state->column;
    state->after_return = terminator == '\r';
    if (rest_of_line_end || state->problem)
        return;
    state->row.width = state->column;
    if (state->row.n_cells)
        vg_append(state->arena, &state->sheet, rows, state->row);
    state->row = (vg_sheet_row){state->row.number + 1};
    state->column = 0;
}

/* Stops at a problem, or soon after `most_rows`. */
static parsing parse(vg_arena *arena, const char *text, size_t size, char separator, size_t most_rows) {
    parsing state = {arena, .row = {1}};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    for (size_t at = 0; !state.problem && state.sheet.n_rows <= most_rows; at += PIECE_BYTES) {
        size_t piece = at < size ? MIN(PIECE_BYTES, size - at) : 0;
        if (piece ? csv_parse(&parser, text + at, piece, on_cell, on_row, &state) != piece
                  : csv_fini(&parser, on_cell, on_row, &state) != 0)
            state.problem = "a quotation mark is misplaced or never closed";
        else if (parser.entry_pos > VG_TEXT_MAX_BYTES)
            state.problem = "a cell has more than 16384 bytes, or its quotation mark is never closed";
        if (!piece)
            break;
    }
    csv_free(&parser);
    return state;
}

static vg_status to_utf8(vg_arena *arena, vg_span file, const char *encoding, const char **text,
                         size_t *size) {
    if (file.size >= 4 && !memcmp(file.data, "PK\3\4", 4))
        return vg_fail(VG_INVALID_ARGUMENT, "this is a workbook, not CSV: save it as CSV UTF-8");
    bool wide = file.size >= 2 && (!memcmp(file.data, "\xff\xfe", 2) || !memcmp(file.data, "\xfe\xff", 2));
    encoding = *encoding ? encoding : wide ? "UTF-16" : "UTF-8";
    *text = vg_arena_keep(arena,
                          g_convert(file.size ? (const char *)file.data : "", (gssize)file.size, "UTF-8",
                                    encoding, NULL, size, NULL),
                          g_free);
    if (*text && strlen(*text) != *size)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the file holds a NUL byte, so it is damaged or not %s text: save it as CSV UTF-8",
                       encoding);
    if (!*text || !g_utf8_validate(*text, (gssize)*size, NULL))
        return vg_fail(
            VG_INVALID_ARGUMENT,
            "the file is not %s text: save it as CSV UTF-8, or name its encoding, such as windows-1252",
            encoding);
    if (g_str_has_prefix(*text, "\uFEFF")) {
        *text += 3;
        *size -= 3;
    }
    return vg_ok();
}

vg_status vg_sheet_read(vg_arena *arena, vg_span file, const char *encoding,
                        int (*rate_header)(const vg_sheet_row *row), vg_sheet *sheet) {
    const char *text;
    size_t size, header = 0;
    VG_TRY(to_utf8(arena, file, encoding, &text, &size));
    int best = 0;
    char separator = ',';
    for (const char *candidate = ",;\t"; *candidate; candidate++) {
        vg_sheet start = parse(arena, text, size, *candidate, HEADER_WITHIN_ROWS).sheet;
        for (size_t i = 0; i < MIN(start.n_rows, HEADER_WITHIN_ROWS); i++)
            if (rate_header(&start.rows[i]) > best) {
                best = rate_header(&start.rows[i]);
                separator = *candidate;
                header = i;
            }
    }
    parsing whole = parse(arena, text, size, separator, header + 1 + VG_SHEET_MAX_ROWS);
    if (whole.problem)
        return vg_fail(VG_INVALID_ARGUMENT, "row %zu: %s", whole.row.number, whole.problem);
    if (whole.sheet.n_rows > header + 1 + VG_SHEET_MAX_ROWS)
        return vg_fail(VG_INVALID_ARGUMENT, "the file has more than %d rows: split it", VG_SHEET_MAX_ROWS);
    *sheet = best ? (vg_sheet){whole.sheet.n_rows - header, whole.sheet.rows + header} : (vg_sheet){0};
    return vg_ok();
}
