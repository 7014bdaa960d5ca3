#include "cli/match_eval/trials.h"

#include "common/base/file.h"
#include "services/coordinator/sheet/sheet.h"

#include <math.h>
#include <string.h>

/* The paper ranks by distance, which the scan's rows of equal length do not keep. */
static double vector_score(const vg_match_trials *trials, const vg_scan_query *query,
                           const vg_roster_palm *palm, double score) {
    if (trials->preset == VG_MATCH_PAPER)
        return score;
    int8_t rows[VG_PALM_MAX_TEMPLATES][VG_VECTOR_BYTES];
    for (size_t i = 0; i < palm->count; i++)
        vg_scan_row(palm->vectors + i * VG_VECTOR_BYTES, 1, rows[i]);
    return vg_scan_best(query, (const int8_t *)rows, palm->count);
}

static double known_score(void *row, uint64_t palm) {
    return ((const double *)row)[palm];
}

static vg_probe_searches search_twice(const vg_match_trials *trials, const vg_scan_query *query, uint32_t own,
                                      double *row) {
    const vg_roster *roster = &trials->roster;
    size_t enrolled = vg_index_size(roster->index);
    vg_search_request request = {roster->index, query, UINT64_MAX, trials->targets.false_positive_rate,
                                 known_score,   row};
    vg_probe_searches searches = {.whole = vg_roster_search(&request, enrolled)};
    request.left_out = own;
    searches.open =
        vg_roster_search(&request, enrolled - (own < roster->palm_count && roster->palms[own].count));
    return searches;
}

static vg_status try_probe(void *context, size_t index) {
    vg_match_trials *trials = context;
    const vg_roster *roster = &trials->roster;
    double *row = trials->scores + index * roster->palm_count;
    double *vector_row = trials->vector_scores + index * roster->palm_count;
    for (size_t i = 0; i < roster->palm_count; i++)
        row[i] = vector_row[i] = -INFINITY;
    trials->searches[index] = (vg_probe_searches){{UINT64_MAX}, {UINT64_MAX}};
    if (roster->probes[index].advice)
        return vg_ok();

    g_autoptr(vg_probe) probe = NULL;
    VG_TRY(vg_probe_new(roster->scorer, roster->probes[index].template_bytes, &probe));
    vg_scan_query query;
    vg_probe_query(probe, &query);
    for (size_t i = 0; i < roster->palm_count; i++) {
        const vg_roster_palm *palm = &roster->palms[i];
        if (!palm->count)
            continue;
        VG_TRY(vg_probe_score(probe, palm->templates, palm->count, &row[i]));
        vector_row[i] = vector_score(trials, &query, palm, row[i]);
    }
    trials->searches[index] = search_twice(trials, &query, roster->probes[index].palm, row);
    return vg_ok();
}

vg_status vg_match_trials_run(vg_match_trials *trials, vg_model *model, const vg_progress *progress) {
    vg_projection projection;
    VG_TRY(vg_projection_of(model, &projection));
    trials->preset = projection.preset;
    VG_TRY(vg_roster_read(&trials->set, trials->ready_cut, model, progress, &trials->roster));
    size_t probes = trials->roster.probe_count, pairs = probes * trials->roster.palm_count;
    trials->scores = g_try_new(double, pairs);
    trials->vector_scores = g_try_new(double, pairs);
    if (!trials->scores || !trials->vector_scores)
        return vg_fail(VG_RESOURCE_EXHAUSTED, "%zu pairs do not fit in memory: evaluate a part of the set",
                       pairs);
    trials->searches = g_new(vg_probe_searches, probes);
    return vg_parallel_for(probes, try_probe, trials, progress, "Comparing");
}

void vg_match_trials_clear(vg_match_trials *trials) {
    vg_palm_set_clear(&trials->set);
    vg_roster_clear(&trials->roster);
    g_free(trials->scores);
    g_free(trials->vector_scores);
    g_free(trials->searches);
}

/* Readers take a probe's true palm from its folder, so a file from a flat set is written as PALM/FILE. */
static char *probe_label(const vg_match_trials *trials, size_t probe) {
    const char *path = vg_match_trials_probe_path(trials, probe);
    g_autofree char *file = g_path_get_basename(path);
    g_autofree char *ending = g_strdup_printf(
        "/%s/%s", (const char *)trials->set.names->pdata[trials->roster.probes[probe].palm], file);
    return g_strdup(g_str_has_suffix(path, ending) ? path : ending + 1);
}

static void write_rows(const vg_match_trials *trials, size_t probe, FILE *file) {
    g_autofree char *label = probe_label(trials, probe);
    double threshold = vg_verify_threshold(trials->targets.false_match_rate);
    g_autoptr(GString) rows = g_string_new(NULL);
    for (size_t palm = 0; palm < trials->roster.palm_count; palm++) {
        double score = trials->scores[probe * trials->roster.palm_count + palm];
        vg_sheet_append_cell(rows, label);
        g_string_append_c(rows, ',');
        vg_sheet_append_cell(rows, trials->set.names->pdata[palm]);
        if (isfinite(score))
            g_string_append_printf(rows, ",%.8g,%d\n", score, score >= threshold);
        else
            g_string_append(rows, ",,0\n");
    }
    fputs(rows->str, file);
}

vg_status vg_match_trials_write_csv(const vg_match_trials *trials, const char *path) {
    FILE *file = fopen(path, "we");
    if (file) {
        fputs("probe,palm,score,accepted\n", file);
        for (size_t probe = 0; probe < trials->roster.probe_count; probe++)
            write_rows(trials, probe, file);
        bool written = !ferror(file);
        if (fclose(file) == 0 && written)
            return vg_ok();
    }
    return vg_file_failure("write", path);
}
