#include "services/liveness/foreground.h"

#include "common/base/simd.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_PIXELS = 1600,
    PALM_BORDER = 4, /* so that no filter of the usual sizes sees the cut at the edge of a palm */
    TILE = 8,        /* about one ridge and valley at 500 dpi */
    RIDGE_DEPTH = 5, /* the least mean deviation, in grey levels, of a tile that holds ridges */
};

/* Masks hold 1 for foreground and 0 elsewhere. */
static uint8_t *mask_row(const vg_image *mask, int y) {
    return mask->pixels + (size_t)y * mask->width;
}

VG_HOT static void mark_palm(vg_view image, vg_image *mask) {
    g_autofree uint8_t *darkest = g_malloc((size_t)image.width);
    for (int y = PALM_BORDER; y < image.height - PALM_BORDER; y++) {
        memset(darkest, 1, (size_t)image.width);
        for (int dy = -PALM_BORDER; dy <= PALM_BORDER; dy++) {
            const uint8_t *row = vg_view_row(image, y + dy);
            for (int x = 0; x < image.width; x++)
                darkest[x] = MIN(darkest[x], row[x]);
        }
        uint8_t *marks = mask_row(mask, y);
        for (int x = PALM_BORDER; x < image.width - PALM_BORDER; x++) {
            uint8_t inside = 1;
            for (int dx = -PALM_BORDER; dx <= PALM_BORDER; dx++)
                inside &= darkest[x + dx];
            marks[x] = inside;
        }
    }
}

VG_INLINE bool has_ridges(vg_view image, int left, int top) {
    uint8_t tile[TILE * TILE];
    for (int y = 0; y < TILE; y++)
        memcpy(tile + y * TILE, vg_view_row(image, top + y) + left, TILE);
    int sum = 0, deviation = 0;
    for (int i = 0; i < TILE * TILE; i++)
        sum += tile[i];
    uint8_t mean = (uint8_t)(sum / (TILE * TILE));
    for (int i = 0; i < TILE * TILE; i++)
        deviation += abs(tile[i] - mean);
    return deviation >= RIDGE_DEPTH * TILE * TILE;
}

/* A tile counts if its four neighbours have ridges too, which leaves out the print's rim and specks of dirt.
 */
VG_HOT static void mark_ridges(vg_view image, vg_image *mask) {
    int columns = image.width / TILE, rows = image.height / TILE;
    g_autofree bool *ridged = g_new0(bool, (size_t)columns *rows);
    for (int i = 0; i < columns * rows; i++)
        ridged[i] = has_ridges(image, i % columns * TILE, i / columns * TILE);
    for (int row = 1; row < rows - 1; row++)
        for (int column = 1; column < columns - 1; column++) {
            const bool *here = ridged + row * columns + column;
            if (here[0] && here[-1] && here[1] && here[-columns] && here[columns])
                for (int y = 0; y < TILE; y++)
                    memset(mask_row(mask, row * TILE + y) + column * TILE, 1, TILE);
        }
}

/* Counts the foreground of rows top .. bottom - 1 by column, and in all. `columns` may be NULL. */
VG_HOT static size_t count_marks(const vg_image *mask, int top, int bottom, uint32_t *restrict columns) {
    size_t total = 0;
    int width = mask->width;
    for (int y = top; y < bottom; y++) {
        const uint8_t *marks = mask_row(mask, y);
        uint16_t sum = 0;
        for (int x = 0; x < width; x++)
            sum += marks[x];
        for (int x = 0; columns && x < width; x++)
            columns[x] += marks[x];
        total += sum;
    }
    return total;
}

/* Part i of `parts` equal shares of the counts is cuts[i] .. cuts[i + 1] - 1. */
static void cut_evenly(const uint32_t *counts, int length, size_t total, int parts, int *cuts) {
    size_t passed = 0;
    for (int part = 0, at = 0; part < parts; part++) {
        while (at < length && passed * parts < total * part)
            passed += counts[at++];
        cuts[part] = at;
    }
    cuts[parts] = length;
}

static void add_runs(GArray *runs, const uint8_t *marks, int from, int to, int cell) {
    for (const uint8_t *start; from < to && (start = memchr(marks + from, 1, (size_t)(to - from)));) {
        const uint8_t *end = memchr(start, 0, (size_t)(marks + to - start));
        from = end ? (int)(end - marks) : to;
        vg_run run = {(int)(start - marks), from, cell};
        g_array_append_val(runs, run);
    }
}

static vg_foreground cut_into_cells(const vg_image *mask, int grid) {
    vg_foreground cut = {g_array_new(false, false, sizeof(vg_run)), g_new0(guint, mask->height + 1),
                         grid * grid};
    g_autofree uint32_t *rows = g_new(uint32_t, mask->height);
    for (int y = 0; y < mask->height; y++)
        cut.pixels += rows[y] = (uint32_t)count_marks(mask, y, y + 1, NULL);
    int tops[VG_MAX_GRID + 1] = {0}, lefts[VG_MAX_GRID + 1] = {0};
    cut_evenly(rows, mask->height, cut.pixels, grid, tops);
    for (int band = 0; band < grid; band++) {
        g_autofree uint32_t *columns = g_new0(uint32_t, mask->width);
        cut_evenly(columns, mask->width, count_marks(mask, tops[band], tops[band + 1], columns), grid, lefts);
        for (int y = tops[band]; y < tops[band + 1]; y++) {
            for (int i = 0; i < grid; i++)
                add_runs(cut.runs, mask_row(mask, y), lefts[i], lefts[i + 1], band * grid + i);
            cut.first_run[y + 1] = cut.runs->len;
        }
    }
    return cut;
}

bool vg_foreground_find(vg_view image, vg_modality modality, const vg_design *design,
                        vg_foreground *foreground) {
    if ((int64_t)image.width * image.height < FEWEST_PIXELS)
        return false;
    g_auto(vg_image) mask = vg_image_new(image.width, image.height);
    if (modality == VG_MODALITY_PALM)
        mark_palm(image, &mask);
    else
        mark_ridges(image, &mask);
    if (count_marks(&mask, 0, mask.height, NULL) < FEWEST_PIXELS)
        return false;
    if (design->whole && modality == VG_MODALITY_FINGERPRINT)
        for (int y = 1; y < mask.height - 1; y++)
            memset(mask_row(&mask, y) + 1, 1, (size_t)mask.width - 2);
    *foreground = cut_into_cells(&mask, design->grid);
    return true;
}

void vg_foreground_clear(vg_foreground *foreground) {
    g_clear_pointer(&foreground->runs, g_array_unref);
    g_clear_pointer(&foreground->first_run, g_free);
}
