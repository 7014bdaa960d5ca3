/* One branch's features for the first rows of a corpus, and the distances between them. */
#pragma once

#include "services/liveness/corpus.h"

/* Each feature has been centred on its live mean and divided by its spread, and all by one factor that makes
 * the mean squared distance between rows 1. Declare it as `g_auto(vg_table) table = {0};`. */
typedef struct {
    size_t rows, length;
    float *parameters, *mean, *scale;
    float *values;
    float least_spread, common_factor; /* scale = common_factor / (spread + least_spread) */
} vg_table;

/* Learns the branch's filters, and describes the rows with them. */
VG_MUST_USE vg_status vg_table_make(const vg_corpus *corpus, const vg_design *design, const vg_branch *branch,
                                    size_t rows, vg_table *table);
void vg_table_clear(vg_table *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_table, vg_table_clear)

/* A row's squared distance from the live mean, had the row had no part in the means and spreads. */
float vg_table_unseen_norm(const vg_table *table, size_t row);

/* Squared distances from each of `rows` rows to each of the first `columns`. */
typedef struct {
    size_t rows, columns;
    float *values;
} vg_distances;

/* All zero. */
vg_distances vg_distances_new(size_t rows, size_t columns);
void vg_distances_clear(vg_distances *distances);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_distances, vg_distances_clear)

/* Adds the table's distances, times the weight. */
VG_MUST_USE vg_status vg_distances_add(vg_distances *distances, const vg_table *table, float weight,
                                       const vg_progress *progress);
