#include "common/template/scorer.h"

#include "common/template/similarity.h"

#include <math.h>
#include <string.h>

struct vg_scorer {
    vg_model *model;
    vg_projection projection;
};

struct vg_probe {
    const vg_scorer *scorer;
    vg_comparer comparer;
};

vg_status vg_scorer_new(vg_model *projection, vg_scorer **scorer) {
    vg_scorer made;
    VG_TRY(vg_projection_of(projection, &made.projection));
    made.model = vg_model_ref(projection);
    *scorer = g_memdup2(&made, sizeof made);
    return vg_ok();
}

void vg_scorer_free(vg_scorer *scorer) {
    if (scorer)
        vg_model_unref(scorer->model);
    g_free(scorer);
}

static vg_status unpack(const vg_scorer *scorer, GBytes *template_bytes, vg_features *features) {
    VG_TRY(vg_template_unpack(template_bytes, vg_model_hash(scorer->model), features));
    if (features->preset != scorer->projection.preset)
        return vg_fail(VG_INVALID_ARGUMENT, "the template is damaged: its preset is not its model's");
    return vg_ok();
}

vg_status vg_probe_new(const vg_scorer *scorer, GBytes *template_bytes, vg_probe **probe) {
    vg_features features;
    VG_TRY(unpack(scorer, template_bytes, &features));
    *probe = g_new(vg_probe, 1);
    (*probe)->scorer = scorer;
    vg_comparer_prepare(&(*probe)->comparer, &features);
    return vg_ok();
}

void vg_probe_free(vg_probe *probe) {
    if (probe)
        explicit_bzero(probe, sizeof *probe);
    g_free(probe);
}

vg_status vg_probe_score(const vg_probe *probe, GBytes *const *palm_templates, size_t count, double *score) {
    if (count < 1 || count > VG_PALM_MAX_TEMPLATES)
        return vg_fail(VG_INVALID_ARGUMENT, "a palm has 1 to %d templates, not %zu", VG_PALM_MAX_TEMPLATES,
                       count);
    float best = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        vg_features enrolled;
        VG_TRY(unpack(probe->scorer, palm_templates[i], &enrolled));
        best = fmaxf(best, vg_similarity(&probe->comparer, &enrolled));
    }
    *score = vg_calibrated_score(probe->scorer->projection.calibration, best, count);
    return vg_ok();
}

void vg_probe_query(const vg_probe *probe, vg_scan_query *query) {
    vg_scan_query_fill(&probe->scorer->projection, &probe->comparer.features, query);
}
