#include "cli/report/page.h"

#include "common/base/file.h"

#include <stdarg.h>

static const char STYLE[] =
    "body{font:15px/1.5 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:1080px;margin:2em "
    "auto;padding:0 1em;overflow-wrap:anywhere}"
    "h1{font-size:1.7em}h2{font-size:1.2em;margin-top:1.8em;border-bottom:1px solid #d9dee5}"
    "p,figcaption{white-space:pre-line}"
    ".warning{background:#fff4d6;border-left:4px solid #d99a00;padding:.6em 1em}"
    ".row{display:flex;flex-wrap:wrap;gap:1em;margin:1em 0}"
    ".headline{flex:1 1 11em;background:#f2f5f9;border-radius:8px;padding:.7em 1em}"
    ".headline b{display:block;font-size:1.8em}small,figcaption{color:#556070;font-size:.85em}"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums;margin:1em 0}"
    "th,td{padding:.3em .9em;border-bottom:1px solid #d9dee5;text-align:right}"
    "th:first-child,td:first-child{text-align:left}"
    "figure{margin:0}.picture{width:196px}.picture img{max-width:100%}"
    ".plot{flex:1 1 420px;max-width:530px}svg{width:100%;font-size:12px}";

/* What later additions may join. */
typedef enum {
    NOTHING,
    HEADLINES,
    PICTURES,
    PLOTS,
    TABLE,
} container;

struct vg_page {
    GString *html;
    container open;
    size_t columns, cells;
};

void vg_markup_append(GString *markup, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1), *escaped = g_markup_escape_text(valid, -1);
    g_string_append(markup, escaped);
}

static void add_text(vg_page *page, const char *before, const char *text, const char *after) {
    g_string_append(page->html, before);
    vg_markup_append(page->html, text);
    g_string_append(page->html, after);
}

static void enter(vg_page *page, container next) {
    if (next == page->open)
        return;
    if (page->open != NOTHING)
        g_string_append(page->html, page->open == TABLE ? "</table>\n" : "</div>\n");
    if (next != NOTHING)
        g_string_append(page->html, next == TABLE ? "<table>" : "<div class=\"row\">");
    page->open = next;
}

vg_page *vg_page_new(const char *title) {
    vg_page *page = g_new0(vg_page, 1);
    page->html = g_string_new("<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">"
                              "<meta name=\"viewport\" content=\"width=device-width\">");
    add_text(page, "<title>", title, "</title>");
    g_string_append_printf(page->html, "<style>%s</style>\n", STYLE);
    add_text(page, "<h1>", title, "</h1>\n");
    return page;
}

void vg_page_free(vg_page *page) {
    if (page)
        g_string_free(page->html, true);
    g_free(page);
}

void vg_page_heading(vg_page *page, const char *text) {
    enter(page, NOTHING);
    add_text(page, "<h2>", text, "</h2>\n");
}

void vg_page_paragraph(vg_page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    enter(page, NOTHING);
    add_text(page, "<p>", text, "</p>\n");
}

void vg_page_warning(vg_page *page, const char *text) {
    enter(page, NOTHING);
    add_text(page, "<p class=\"warning\">", text, "</p>\n");
}

void vg_page_headline(vg_page *page, const char *label, const char *value, const char *detail) {
    enter(page, HEADLINES);
    add_text(page, "<div class=\"headline\">", label, "");
    add_text(page, "<b>", value, "</b>");
    add_text(page, "<small>", detail, "</small></div>\n");
}

void vg_page_table(vg_page *page, const char *const *titles) {
    enter(page, NOTHING);
    enter(page, TABLE);
    page->cells = 0;
    for (page->columns = 0; titles[page->columns]; page->columns++)
        add_text(page, page->columns ? "<th>" : "<tr><th>", titles[page->columns], "</th>");
}

void vg_page_cell(vg_page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_text(page, page->cells++ % page->columns ? "<td>" : "\n<tr><td>", text, "</td>");
}

void vg_page_picture(vg_page *page, GBytes *png, const char *caption) {
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    enter(page, PICTURES);
    g_string_append_printf(
        page->html, "<figure class=\"picture\"><img alt=\"\" src=\"data:image/png;base64,%s\">", encoded);
    add_text(page, "<figcaption>", caption, "</figcaption></figure>\n");
}

void vg_page_drawing(vg_page *page, const char *svg, const char *caption) {
    enter(page, PLOTS);
    g_string_append_printf(page->html, "<figure class=\"plot\">%s", svg);
    add_text(page, "<figcaption>", caption, "</figcaption></figure>\n");
}

vg_status vg_page_write(vg_page *page, const char *path) {
    enter(page, NOTHING);
    /* A report shows people's hands. */
    return vg_file_write(path, vg_span_of_text(page->html->str), 0600);
}
