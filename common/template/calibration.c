#include "common/template/calibration.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* This many pairs of palms that happen to be alike say nothing about a site. */
enum {
    LOOK_ALIKES = 3
};

vg_calibration vg_calibration_built_in(void) {
    return (vg_calibration){.location = 4.6f, .scale = 0.32f};
}

static int descending(const void *a, const void *b) {
    float left = *(const float *)a, right = *(const float *)b;
    return (left < right) - (left > right);
}

/* Where a share of the standard Gumbel distribution lies above. */
static double standard_quantile(double share) {
    return -log(-log1p(-share));
}

/* A similarity, with the standard Gumbel quantile of its rank. */
typedef struct {
    double similarity, z, rank;
} tail_point;

/* Two quantiles of the upper tail. Unlike a mean, they are not thrown by one misfiled image. */
static void find_tail(float *similarities, size_t count, size_t least_rank, tail_point *near,
                      tail_point *far) {
    qsort(similarities, count, sizeof *similarities, descending);
    size_t outer = MAX(count / 1000, VG_CALIBRATION_FEWEST_PAIRS / 10);
    outer = MAX(outer, MIN(least_rank, count / 4));
    size_t inner = MIN(5 * outer, count / 2);
    *near = (tail_point){similarities[inner], standard_quantile((inner + 0.5) / count), inner};
    *far = (tail_point){similarities[outer], standard_quantile((outer + 0.5) / count), outer};
}

vg_calibration vg_calibration_fit(float *similarities, size_t count) {
    tail_point near, far;
    find_tail(similarities, count, 0, &near, &far);
    double scale = MAX((far.similarity - near.similarity) / (far.z - near.z), 1e-6);
    /* Thresholds lie far beyond the data, so the slope gets two standard errors on the safe side. */
    scale *= 1 + 2 * sqrt(1 / far.rank - 1 / near.rank) / (far.z - near.z);
    return (vg_calibration){.location = near.similarity - scale * near.z, .scale = scale};
}

vg_calibration vg_calibration_tighten(vg_calibration trusted, float *similarities, size_t count,
                                      size_t alike) {
    tail_point near, far;
    find_tail(similarities, count, LOOK_ALIKES * alike, &near, &far);
    double needed = fmax(near.similarity - trusted.scale * near.z, far.similarity - trusted.scale * far.z);
    return (vg_calibration){.location = fmax(trusted.location, needed), .scale = trusted.scale};
}

double vg_calibrated_score(vg_calibration calibration, double best, size_t tries) {
    /* The templates count as independent tries. They are alike, so the true chance is smaller. */
    double log_expected = log((double)tries) - (best - calibration.location) / calibration.scale;
    if (log_expected < -30)
        return -log_expected / M_LN10;
    return -log1p(-exp(-exp(log_expected))) / M_LN10;
}
