/* From an image file to its ROI or its template, by the code that the services run. */
#pragma once

#include "services/feature/extractor.h"

typedef struct {
    bool ready_cut;         /* the files are ROIs already */
    vg_match_preset preset; /* which decides how an ROI is cut from a whole hand */
} vg_palm_reader;

/* A file that cannot be read is a failure. One without a usable palm gives advice, and a blank ROI. */
VG_MUST_USE vg_status vg_palm_file_roi(vg_palm_reader reader, const char *path, vg_roi *roi,
                                       vg_advice *advice);

/* The same, on to a template. The caller unrefs *template_bytes, which is NULL under advice. */
VG_MUST_USE vg_status vg_palm_file_template(const vg_extractor *extractor, bool ready_cut, const char *path,
                                            GBytes **template_bytes, vg_advice *advice);
