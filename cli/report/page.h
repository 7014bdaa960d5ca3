/* A report as one HTML file that needs no script and no other file. All text given to it stays text. */
#pragma once

#include "common/base/status.h"

typedef struct vg_page vg_page;

vg_page *vg_page_new(const char *title);
void vg_page_free(vg_page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_page, vg_page_free)

void vg_page_heading(vg_page *page, const char *text);
void vg_page_paragraph(vg_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A paragraph that the reader must not miss. */
void vg_page_warning(vg_page *page, const char *text);

/* A headline number. Those added one after another stand side by side, as do pictures and plots. */
void vg_page_headline(vg_page *page, const char *label, const char *value, const char *detail);

/* Starts a table with these column titles, which end in NULL. Cells then fill it row by row. */
void vg_page_table(vg_page *page, const char *const *titles);
void vg_page_cell(vg_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Embeds a PNG file's bytes. A newline in the caption starts a new line. */
void vg_page_picture(vg_page *page, GBytes *png, const char *caption);

/* For plot.c: `svg` is markup, and is not escaped. */
void vg_page_drawing(vg_page *page, const char *svg, const char *caption);

/* Appends text to markup, escaped. Bytes that are not UTF-8 are replaced. */
void vg_markup_append(GString *markup, const char *text);

VG_MUST_USE vg_status vg_page_write(vg_page *page, const char *path);
