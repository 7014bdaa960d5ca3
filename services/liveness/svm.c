#include "services/liveness/svm.h"

#include <libsvm/svm.h>
#include <math.h>

typedef struct {
    const vg_corpus *corpus;
    const vg_distances *distances;
    double cost;
    struct svm_node *kernel; /* each row: its number from 1, then its kernel with every column */
    vg_svm_fit *fit;
} validation;

static void say_nothing(G_GNUC_UNUSED const char *text) {}

static struct svm_node *kernel_row(const validation *work, size_t row) {
    return work->kernel + row * (work->distances->columns + 1);
}

static vg_status fill_kernel_row(void *context, size_t row) {
    const validation *work = context;
    size_t columns = work->distances->columns;
    struct svm_node *nodes = kernel_row(work, row);
    nodes[0] = (struct svm_node){0, (double)row + 1};
    for (size_t column = 0; column < columns; column++)
        nodes[column + 1] =
            (struct svm_node){(int)column + 1, expf(-work->distances->values[row * columns + column])};
    return vg_ok();
}

/* Trains on the columns outside the fold, and returns the bias. Both classes weigh the same, however many of
 * each there are. */
static double train_without(const validation *work, int fold, float *coefficients) {
    size_t columns = work->distances->columns, members[2] = {0};
    g_autofree double *labels = g_new(double, columns);
    g_autofree struct svm_node **rows = g_new(struct svm_node *, columns);
    struct svm_problem problem = {0, labels, rows};
    for (size_t row = 0; row < columns; row++) {
        size_t image = vg_corpus_image(work->corpus, row);
        if (work->corpus->folds[image] == fold)
            continue;
        members[work->corpus->live[image]]++;
        labels[problem.l] = work->corpus->live[image] ? 1 : -1;
        rows[problem.l++] = kernel_row(work, row);
    }
    if (!members[0] || !members[1])
        return 0;
    struct svm_parameter parameter = {
        .svm_type = C_SVC,
        .kernel_type = PRECOMPUTED,
        .cache_size = 100,
        .eps = 0.01,
        .C = work->cost,
        .nr_weight = 2,
        .weight_label = (int[]){-1, 1},
        .weight = (double[]){0.5 * problem.l / (double)members[0], 0.5 * problem.l / (double)members[1]}};
    struct svm_model *machine = svm_train(&problem, &parameter);
    /* libsvm's positive side is that of its first label. */
    double side = machine->label[0], bias = -side * machine->rho[0];
    for (int i = 0; i < machine->l; i++)
        coefficients[(size_t)machine->SV[i][0].value - 1] = (float)(side * machine->sv_coef[0][i]);
    svm_free_and_destroy_model(&machine);
    return bias;
}

static double judge_image(const validation *work, size_t image, const float *coefficients) {
    size_t columns = work->distances->columns, patches = 0;
    double sum = 0;
    for (size_t row = image; row < work->distances->rows; row += work->corpus->images, patches++)
        for (size_t column = 0; column < columns; column++)
            if (coefficients[column] != 0)
                sum += (double)coefficients[column] * expf(-work->distances->values[row * columns + column]);
    return sum / (double)patches;
}

/* The fold past the last holds no image, so its machine is the final one. */
static vg_status run_fold(void *context, size_t fold) {
    const validation *work = context;
    g_autofree float *coefficients = g_new0(float, work->distances->columns);
    double bias = train_without(work, (int)fold, coefficients);
    for (size_t image = 0; image < work->fit->images; image++)
        if (work->corpus->folds[image] == (int)fold)
            work->fit->held_out[image] = bias + judge_image(work, image, coefficients);
    if (fold == VG_FOLDS) {
        work->fit->coefficients = g_steal_pointer(&coefficients);
        work->fit->bias = bias;
    }
    return vg_ok();
}

vg_status vg_svm_validate(const vg_corpus *corpus, const vg_distances *distances, double cost, bool final,
                          vg_svm_fit *fit) {
    static gsize silenced;
    if (g_once_init_enter(&silenced)) {
        svm_set_print_string_function(say_nothing);
        g_once_init_leave(&silenced, 1);
    }
    size_t images = MIN(distances->rows, corpus->images), columns = distances->columns;
    *fit = (vg_svm_fit){images, g_new0(double, images)};
    g_autofree struct svm_node *kernel = g_new(struct svm_node, columns * (columns + 1));
    validation work = {corpus, distances, cost, kernel, fit};
    VG_TRY(vg_parallel_for(columns, fill_kernel_row, &work, NULL, NULL));
    return vg_parallel_for(VG_FOLDS + final, run_fold, &work, final ? corpus->progress : NULL,
                           "training the SVM");
}

void vg_svm_fit_clear(vg_svm_fit *fit) {
    g_free(fit->held_out);
    g_free(fit->coefficients);
    *fit = (vg_svm_fit){0};
}
