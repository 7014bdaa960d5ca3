/* Calibrated comparison of templates. A const scorer or probe is safe to share between threads. */
#pragma once

#include "common/template/scan.h"

enum {
    VG_PALM_MAX_TEMPLATES = 16
};

typedef struct vg_scorer vg_scorer;

/* The scorer keeps its own reference to the model. */
VG_MUST_USE vg_status vg_scorer_new(vg_model *projection, vg_scorer **scorer);
void vg_scorer_free(vg_scorer *scorer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_scorer, vg_scorer_free)

/* A template made ready to be compared with many palms. The scorer must outlive it; the bytes need not. */
typedef struct vg_probe vg_probe;

VG_MUST_USE vg_status vg_probe_new(const vg_scorer *scorer, GBytes *template_bytes, vg_probe **probe);
void vg_probe_free(vg_probe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_probe, vg_probe_free)

/* Compares with the 1 to VG_PALM_MAX_TEMPLATES templates of one palm. The score is -log10 of the false match
 * rate of that comparison, whatever `count` is. A template of another model is VG_FAILED_PRECONDITION. */
VG_MUST_USE vg_status vg_probe_score(const vg_probe *probe, GBytes *const *palm_templates, size_t count,
                                     double *score);

/* What to scan a gallery with. */
void vg_probe_query(const vg_probe *probe, vg_scan_query *query);
