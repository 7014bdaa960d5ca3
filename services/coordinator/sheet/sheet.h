/* CSV files as spreadsheets save them. */
#pragma once

#include "common/base/arena.h"
#include "common/base/span.h"
#include "common/base/status.h"

enum {
    VG_SHEET_MAX_ROWS = 200000,
    VG_SHEET_MAX_COLUMNS = 256
};

typedef struct {
    size_t number; /* as a spreadsheet shows it, from 1 */
    size_t width;  /* how many cells it has, counting the empty ones at its end that `cells` leaves out */
    size_t n_cells;
    char **cells;
} vg_sheet_row;

/* The header comes first. Empty rows, and whatever stands above the header, are left out. */
typedef struct {
    size_t n_rows;
    vg_sheet_row *rows;
} vg_sheet;

/* The header and the separator (comma, semicolon or tab) are those of the early row that `rate_header` rates
 * highest; if it rates none above 0, the sheet has no rows. An empty `encoding` is UTF-8, or UTF-16 where the
 * file's byte order mark says so. */
VG_MUST_USE vg_status vg_sheet_read(vg_arena *arena, vg_span file, const char *encoding,
                                    int (*rate_header)(const vg_sheet_row *row), vg_sheet *sheet);

/* Appends a quoted cell. Text that a spreadsheet would run as a formula gets an apostrophe before it, which
 * reading takes off again. */
void vg_sheet_append_cell(GString *csv, const char *text);
