#include "common/template/calibration.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

vg_calibration vg_calibration_built_in(void) {
    return (vg_calibration){.location = 4.7f, .scale = 0.34f};
}

static int descending(const void *a, const void *b) {
    float left = *(const float *)a, right = *(const float *)b;
    return (left < right) - (left > right);
}

/* Where a share of the standard Gumbel distribution lies above. */
static double standard_quantile(double share) {
    return -log(-log1p(-share));
}

vg_calibration vg_calibration_fit(float *similarities, size_t count) {
    qsort(similarities, count, sizeof *similarities, descending);
    /* The line through two quantiles: unlike a mean, it is not thrown by a palm filed under two names. */
    size_t near = MAX(count / 100, VG_CALIBRATION_FEWEST_PAIRS / 2), far = near / 5;
    double near_z = standard_quantile((near + 0.5) / count), far_z = standard_quantile((far + 0.5) / count);
    double scale = (similarities[far] - similarities[near]) / (far_z - near_z);
    /* Thresholds lie far beyond the data, so the slope gets two standard errors on the safe side. */
    scale = MAX(scale, 1e-6) * (1 + 2 * sqrt(1.0 / far - 1.0 / near) / (far_z - near_z));
    return (vg_calibration){.location = similarities[near] - scale * near_z, .scale = scale};
}

vg_calibration vg_calibration_stricter(vg_calibration a, vg_calibration b) {
    double z = standard_quantile(0.01), scale = MAX(a.scale, b.scale);
    double start = MAX(a.location + z * a.scale, b.location + z * b.scale);
    return (vg_calibration){.location = start - z * scale, .scale = scale};
}

double vg_calibrated_score(vg_calibration calibration, double best, size_t tries) {
    /* The templates count as independent tries. They are alike, so the true chance is smaller. */
    double log_expected = log((double)tries) - (best - calibration.location) / calibration.scale;
    if (log_expected < -30)
        return -log_expected / M_LN10;
    return -log1p(-exp(-exp(log_expected))) / M_LN10;
}
