#include "cli/report/scores.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

vg_scores vg_scores_sorted(double *values, size_t count) {
    if (count)
        qsort(values, count, sizeof *values, by_value);
    return (vg_scores){values, count};
}

double vg_scores_percentile(vg_scores scores, int percent) {
    return scores.values[scores.count * percent / 100];
}

size_t vg_scores_below(vg_scores scores, double threshold) {
    size_t low = 0, high = scores.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (scores.values[middle] < threshold)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double vg_scores_threshold(vg_scores scores, double rate) {
    /* The small addition keeps 0.29 x 100 from rounding down to 28. */
    size_t allowed = (size_t)(rate * (double)scores.count + 1e-9);
    return allowed >= scores.count ? -INFINITY
                                   : nextafter(scores.values[scores.count - 1 - allowed], INFINITY);
}
