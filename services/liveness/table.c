#include "services/liveness/table.h"

#include "common/base/simd.h"
#include "services/liveness/filters.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum {
    BLOCK = 384 /* rows to one matrix product */
};

typedef struct {
    const vg_corpus *corpus;
    const vg_branch *branch;
    vg_table *table;
} describing;

static vg_status describe_image(void *context, size_t image) {
    const describing *work = context;
    size_t length = work->table->length;
    g_autofree float *features = g_new(float, work->corpus->patches *length);
    vg_branch_describe(work->branch, work->table->parameters, &work->corpus->specimens[image], features);
    for (size_t row = image; row < work->table->rows; row += work->corpus->images)
        memcpy(work->table->values + row * length, features + vg_corpus_patch(work->corpus, row) * length,
               length * sizeof(float));
    return vg_ok();
}

/* Sets the means of the live rows, and returns each feature's deviation over all rows, which the caller
 * frees. */
VG_HOT static double *measure_spreads(const vg_corpus *corpus, vg_table *table) {
    size_t length = table->length;
    g_autofree double *sums = g_new0(double, 2 * length); /* of the attacks, then of the live rows */
    double *squares = g_new0(double, length), live_rows = 0;
    for (size_t row = 0; row < table->rows; row++) {
        bool live = corpus->live[vg_corpus_image(corpus, row)];
        live_rows += live;
        for (size_t i = 0; i < length; i++) {
            double value = table->values[row * length + i];
            sums[live * length + i] += value;
            squares[i] += value * value;
        }
    }
    for (size_t i = 0; i < length; i++) {
        double mean = (sums[i] + sums[length + i]) / (double)table->rows;
        table->mean[i] = (float)(sums[length + i] / MAX(live_rows, 1));
        squares[i] = sqrt(MAX(squares[i] / (double)table->rows - mean * mean, 0));
    }
    return squares;
}

/* A rare code says as much as a common one, so each is measured in its own spread. A tenth of the usual
 * spread is added to each, or a code that was hardly ever seen would outweigh all others. One never seen gets
 * the usual. */
VG_HOT static void standardise(const vg_corpus *corpus, vg_table *table) {
    size_t length = table->length, seen = 0;
    g_autofree double *spreads = measure_spreads(corpus, table);
    double total = 0, variance = 0;
    for (size_t i = 0; i < length; i++) {
        total += spreads[i];
        seen += spreads[i] > 0;
    }
    double usual = total / (double)MAX(seen, 1), least = 1e-6 + usual / 10;
    for (size_t i = 0; i < length; i++)
        variance += pow(spreads[i] / (spreads[i] + least), 2);
    table->least_spread = (float)least;
    table->common_factor = (float)(1 / sqrt(2 * MAX(variance, 1)));
    for (size_t i = 0; i < length; i++)
        table->scale[i] = (float)(table->common_factor / ((spreads[i] > 0 ? spreads[i] : usual) + least));
    for (size_t row = 0; row < table->rows; row++)
        for (size_t i = 0; i < length; i++)
            table->values[row * length + i] =
                (table->values[row * length + i] - table->mean[i]) * table->scale[i];
}

vg_status vg_table_make(const vg_corpus *corpus, const vg_design *design, const vg_branch *branch,
                        size_t rows, vg_table *table) {
    size_t length = vg_design_length(design, branch);
    *table = (vg_table){
        rows, length, NULL, g_new(float, length), g_new(float, length), g_new(float, rows *length)};
    VG_TRY(vg_branch_learn(branch, corpus->specimens, corpus->images, corpus->seed, &table->parameters));
    g_autofree char *name = vg_design_text(&(vg_design){.count = 1, .branches = {*branch}});
    g_autofree char *stage = g_strconcat("describing by ", name, NULL);
    VG_TRY(vg_parallel_for(MIN(rows, corpus->images), describe_image, &(describing){corpus, branch, table},
                           corpus->progress, stage));
    standardise(corpus, table);
    return vg_ok();
}

void vg_table_clear(vg_table *table) {
    g_free(table->parameters);
    g_free(table->mean);
    g_free(table->scale);
    g_free(table->values);
    *table = (vg_table){0};
}

/* A code that only this row shows has, without it, no spread but the least, and so counts for much more. */
VG_HOT float vg_table_unseen_norm(const vg_table *table, size_t row) {
    const float *features = table->values + row * table->length;
    float others = (float)table->rows - 1, growth = (others + 1) / others, norm = 0;
#pragma omp simd reduction(+ : norm)
    for (size_t i = 0; i < table->length; i++) {
        float offset = features[i] / table->scale[i],
              spread = table->common_factor / table->scale[i] - table->least_spread;
        float variance = growth * (spread * spread - offset * offset / others);
        float unseen =
            growth * offset * table->common_factor / (sqrtf(MAX(variance, 0)) + table->least_spread);
        norm += unseen * unseen;
    }
    return norm;
}

vg_distances vg_distances_new(size_t rows, size_t columns) {
    return (vg_distances){rows, columns, g_new0(float, rows *columns)};
}

void vg_distances_clear(vg_distances *distances) {
    g_clear_pointer(&distances->values, g_free);
}

typedef struct {
    vg_distances *distances;
    const vg_table *table;
    const float *norms;
    float weight;
} measuring;

/* The top of the matrix is a symmetric square, so a block there stops at the diagonal. The last block goes
 * first, being the longest. */
static vg_status measure_block(void *context, size_t index) {
    const measuring *work = context;
    size_t stride = work->distances->columns, first = ((work->distances->rows - 1) / BLOCK - index) * BLOCK;
    size_t rows = MIN(BLOCK, work->distances->rows - first), columns = MIN(first + rows, stride);
    const float *features = work->table->values;
    int length = (int)work->table->length;
    float *block = work->distances->values + first * stride;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)rows, (int)columns, length, -2 * work->weight,
                features + first * length, length, features, length, 1, block, (int)stride);
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            block[row * stride + column] += work->weight * (work->norms[first + row] + work->norms[column]);
    return vg_ok();
}

static void mirror_square(vg_distances *distances) {
    enum {
        BAND = 16 /* columns at a time, so that each line of memory is fetched once */
    };
    size_t side = distances->columns;
    for (size_t left = 0; left < side; left += BAND)
        for (size_t row = left; row < side; row++)
            for (size_t column = left; column < MIN(left + BAND, row); column++)
                distances->values[column * side + row] = distances->values[row * side + column];
}

vg_status vg_distances_add(vg_distances *distances, const vg_table *table, float weight,
                           const vg_progress *progress) {
    g_autofree float *norms = g_new(float, table->rows);
    for (size_t row = 0; row < table->rows; row++) {
        const float *features = table->values + row * table->length;
        norms[row] = cblas_sdot((int)table->length, features, 1, features, 1);
    }
    VG_TRY(vg_parallel_for((distances->rows + BLOCK - 1) / BLOCK, measure_block,
                           &(measuring){distances, table, norms, weight}, progress, "measuring distances"));
    mirror_square(distances);
    return vg_ok();
}
