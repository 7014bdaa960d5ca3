/* Which pixels are counted, and in which cell. The background says more about the day of a recording than
 * about the skin, so it is left out. */
#pragma once

#include "common/image/image.h"
#include "services/liveness/design.h"

typedef struct {
    int from, to; /* columns from .. to - 1 */
    int cell;
} vg_run;

/* Runs of pixels, row by row and left to right. None touches the image's edge, so each pixel has eight
 * neighbours. Declare it as `g_auto(vg_foreground) foreground = {0};`. */
typedef struct {
    GArray *runs;
    guint *first_run; /* of each row, and one more for the end */
    int cells;
    size_t pixels;
} vg_foreground;

/* A palm's foreground is its pixels that are not 0; a fingerprint's is where there are ridges. Returns false,
 * with nothing to clear, if there is too little of it to judge. */
bool vg_foreground_find(vg_view image, vg_modality modality, const vg_design *design,
                        vg_foreground *foreground);
void vg_foreground_clear(vg_foreground *foreground);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_foreground, vg_foreground_clear)

/* The runs of one row. */
static inline const vg_run *vg_foreground_row(const vg_foreground *foreground, int y, int *count) {
    *count = (int)(foreground->first_run[y + 1] - foreground->first_run[y]);
    return &g_array_index(foreground->runs, vg_run, foreground->first_run[y]);
}
