/* Matrices are row-major. Q is kept transposed, an eigenvector to a row, which is how LAPACK writes it. */
#include "services/feature/sdspca.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

/* The loop ends when a round turns the subspace by less than this mean squared sine. */
static const double CONVERGED = 1e-3;
static const double EPSILON = 1e-9;

static const char *const METHOD_NAMES[] = {"sdspca-npe", "sdspca", "pca", "npe"};

const char *vg_subspace_method_name(vg_subspace_method method) {
    return METHOD_NAMES[method];
}

vg_status vg_subspace_method_parse(const char *name, vg_subspace_method *method) {
    for (size_t i = 0; i < G_N_ELEMENTS(METHOD_NAMES); i++)
        if (!strcmp(name, METHOD_NAMES[i])) {
            *method = (vg_subspace_method)i;
            return vg_ok();
        }
    return vg_fail(VG_INVALID_ARGUMENT, "there is no method \"%s\": use sdspca-npe, sdspca, pca or npe",
                   name);
}

vg_sdspca_settings vg_sdspca_effective(vg_sdspca_settings settings) {
    if (settings.method != VG_SUBSPACE_SDSPCA_NPE)
        settings.delta = 0;
    if (settings.method == VG_SUBSPACE_PCA || settings.method == VG_SUBSPACE_NPE)
        settings.alpha = settings.beta = 0;
    return settings;
}

static double trace_of(const float *matrix, size_t n) {
    double trace = 0;
    for (size_t i = 0; i < n; i++)
        trace += matrix[i * n + i];
    return trace;
}

static float *gram_matrix(vg_samples samples) {
    size_t n = samples.count;
    float *gram = g_new0(float, n *n);
    cblas_ssyrk(CblasRowMajor, CblasUpper, CblasNoTrans, n, samples.width, 1, samples.values, samples.width,
                0, gram, n);
    for (size_t i = 0; i < n; i++)
        cblas_scopy(i, gram + i, n, gram + i * n, 1);
    return gram;
}

/* Reads the upper triangle, and destroys it. `values` has room for n. */
static vg_status lowest_eigenvectors(float *matrix, int n, int count, float *values, float *vectors) {
    g_autofree lapack_int *support = g_new(lapack_int, 2 * n);
    lapack_int found = 0;
    if (LAPACKE_ssyevr(LAPACK_COL_MAJOR, 'V', 'I', 'L', n, matrix, n, 0, 0, 1, count, 0, &found, values,
                       vectors, n, support) ||
        found != count)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the training images give no usable subspace: check that they are of different palms");
    return vg_ok();
}

typedef struct {
    size_t sample;
    float distance; /* squared */
} neighbour;

static void find_neighbours(const float *gram, const float *norms, size_t n, size_t sample, int count,
                            neighbour *nearest) {
    for (int i = 0; i < count; i++)
        nearest[i] = (neighbour){sample, INFINITY};
    for (size_t other = 0; other < n; other++) {
        float distance = fmaxf(norms[sample] + norms[other] - 2 * gram[sample * n + other], 0);
        if (other == sample || distance >= nearest[count - 1].distance)
            continue;
        int at = count - 1;
        for (; at > 0 && nearest[at - 1].distance > distance; at--)
            nearest[at] = nearest[at - 1];
        nearest[at] = (neighbour){other, distance};
    }
}

/* (I - N) A, for A of n rows: what is left of each row once its neighbours have predicted it. The heat
 * kernel's bandwidth is the mean squared distance to a neighbour, and each row of N sums to 1. */
static float *neighbour_residuals(const float *gram, size_t n, int count, const float *rows, size_t width) {
    g_autofree neighbour *graph = g_new(neighbour, n * count);
    g_autofree float *norms = g_new(float, n);
    cblas_scopy(n, gram, n + 1, norms, 1);
    double bandwidth = EPSILON;
    for (size_t i = 0; i < n; i++) {
        find_neighbours(gram, norms, n, i, count, graph + i * count);
        for (int j = 0; j < count; j++)
            bandwidth += graph[i * count + j].distance / (double)(n * count);
    }
    float *residuals = g_memdup2(rows, n * width * sizeof *rows);
    for (size_t i = 0; i < n; i++) {
        const neighbour *nearest = graph + i * count;
        double total = 0; /* Weights are relative to the nearest's, so that an outlier's do not all vanish. */
        for (int j = 0; j < count; j++)
            total += exp((nearest[0].distance - nearest[j].distance) / bandwidth);
        for (int j = 0; j < count; j++)
            cblas_saxpy(width, -exp((nearest[0].distance - nearest[j].distance) / bandwidth) / total,
                        rows + nearest[j].sample * width, 1, residuals + i * width, 1);
    }
    return residuals;
}

/* Turns the upper triangle of the Gram matrix into that of all of Z but the term in D. */
static void add_fixed_terms(float *gram, vg_samples samples, const vg_sdspca_settings *settings) {
    size_t n = samples.count;
    double trace = trace_of(gram, n), local_trace = 0;
    g_autofree float *residuals = NULL;
    if (settings->delta > 0) {
        residuals = neighbour_residuals(gram, n, settings->neighbours, gram, n);
        for (size_t i = 0; i < n; i++)
            local_trace += cblas_dsdot(n, residuals + i * n, 1, residuals + i * n, 1);
    }
    float same_palm = settings->alpha * trace / n;
    for (size_t i = 0; i < n; i++)
        for (size_t j = i; j < n; j++)
            gram[i * n + j] = -gram[i * n + j] - (samples.labels[i] == samples.labels[j] ? same_palm : 0);
    if (local_trace > 0)
        cblas_ssyrk(CblasRowMajor, CblasUpper, CblasTrans, n, n, settings->delta * trace / local_trace,
                    residuals, n, 1, gram, n);
}

/* Adds D for this Q, scaled to the given trace. Before the first round Q is zero, and D is uniform. */
static void add_sparsity(float *z, size_t n, const float *q, int k, double trace) {
    g_autofree double *weights = g_new(double, n);
    for (size_t i = 0; i < n; i++)
        weights[i] = 0.5 / sqrt(cblas_dsdot(k, q + i, n, q + i, n) + EPSILON);
    double scale = trace / cblas_dasum(n, weights, 1);
    for (size_t i = 0; i < n; i++)
        z[i * n + i] += scale * weights[i];
}

/* The mean squared sine of the principal angles between two orthonormal bases. */
static double subspace_change(const float *a, const float *b, int k, size_t n) {
    g_autofree float *cosines = g_new0(float, k *k);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, k, k, n, 1, a, n, b, n, 0, cosines, k);
    return 1 - cblas_dsdot(k * k, cosines, 1, cosines, 1) / k;
}

static vg_status reweight(float *gram, vg_samples samples, const vg_sdspca_settings *settings,
                          const vg_progress *progress, float *q, vg_sdspca_outcome *outcome) {
    size_t n = samples.count;
    int k = settings->dimensions;
    double trace = trace_of(gram, n);
    add_fixed_terms(gram, samples, settings);
    g_autofree float *z = g_new(float, n *n);
    g_autofree float *values = g_new(float, n);
    g_autofree float *previous = g_new(float, n *k);
    *outcome = (vg_sdspca_outcome){0};
    while (!outcome->converged && outcome->rounds < settings->most_rounds) {
        vg_progress_report(progress, "Solving", outcome->rounds++, settings->most_rounds);
        memcpy(z, gram, n * n * sizeof *z);
        memcpy(previous, q, n * k * sizeof *q);
        add_sparsity(z, n, q, k, settings->beta * trace);
        VG_TRY(lowest_eigenvectors(z, n, k, values, q));
        outcome->converged = settings->beta == 0 || subspace_change(previous, q, k, n) < CONVERGED;
    }
    vg_progress_report(progress, "Solving", settings->most_rounds, settings->most_rounds);
    return vg_ok();
}

/* NPE minimises tr(W' X' M X W) under W' X' X W = I. With X X' = U L U', that is X W = U V for the lowest
 * eigenvectors V of U' M U, and so W = X' Q for Q = U V / L. */
static vg_status embed_neighbourhoods(const float *gram, size_t n, const vg_sdspca_settings *settings,
                                      float *q) {
    int k = settings->dimensions, rank = MIN(2 * k, (int)n - 1);
    g_autofree float *negated = g_memdup2(gram, n * n * sizeof *gram);
    g_autofree float *variances = g_new(float, n);
    g_autofree float *components = g_new(float, n *rank);
    cblas_sscal(n * n, -1, negated, 1);
    VG_TRY(lowest_eigenvectors(negated, n, rank, variances, components));

    g_autofree float *u = g_new(float, n *rank);
    cblas_somatcopy(CblasRowMajor, CblasTrans, rank, n, 1, components, n, u, rank);
    g_autofree float *residuals = neighbour_residuals(gram, n, settings->neighbours, u, rank);
    g_autofree float *local = g_new0(float, rank *rank);
    g_autofree float *errors = g_new(float, rank);
    g_autofree float *v = g_new(float, rank *k);
    cblas_ssyrk(CblasRowMajor, CblasUpper, CblasTrans, rank, n, 1, residuals, rank, 0, local, rank);
    VG_TRY(lowest_eigenvectors(local, rank, k, errors, v));
    for (int i = 0; i < rank; i++)
        cblas_sscal(k, 1 / fmaxf(-variances[i], -1e-6f * variances[0]), v + i, rank);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, k, n, rank, 1, v, rank, components, n, 0, q, n);
    return vg_ok();
}

vg_status vg_sdspca_solve(vg_samples samples, const vg_sdspca_settings *settings, const vg_progress *progress,
                          float *projection, vg_sdspca_outcome *outcome) {
    size_t n = samples.count;
    int k = settings->dimensions;
    g_autofree float *gram = gram_matrix(samples);
    g_autofree float *q = g_new0(float, n *k);
    vg_sdspca_settings used = vg_sdspca_effective(*settings);
    *outcome = (vg_sdspca_outcome){.rounds = 1, .converged = true};
    VG_TRY(used.method == VG_SUBSPACE_NPE ? embed_neighbourhoods(gram, n, &used, q)
                                          : reweight(gram, samples, &used, progress, q, outcome));
    cblas_sgemm(CblasRowMajor, CblasTrans, CblasTrans, samples.width, k, n, 1, samples.values, samples.width,
                q, n, 0, projection, k);
    return vg_ok();
}
