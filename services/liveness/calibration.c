#include "services/liveness/calibration.h"

#include <math.h>

typedef struct {
    double count, mean, spread;
} summary;

static summary summarise(vg_decisions held_out, bool live) {
    double count = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < held_out.count; i++)
        if (held_out.live[i] == live) {
            count++;
            sum += held_out.decisions[i];
            squares += held_out.decisions[i] * held_out.decisions[i];
        }
    count = fmax(count, 1);
    return (summary){count, sum / count, sqrt(fmax(squares / count - pow(sum / count, 2), 0))};
}

static double logistic(double x) {
    return 1 / (1 + exp(-x));
}

/* Newton's method from 0, where the curvature is greatest, so that no step overshoots by much. The targets
 * stop short of 0 and 1, which keeps the slope finite when the classes do not overlap. */
vg_calibration vg_calibrate(vg_decisions held_out) {
    double counts[2] = {summarise(held_out, false).count, summarise(held_out, true).count};
    vg_calibration fit = {0, 0};
    for (int step = 0; step < 40; step++) {
        double by_slope = 0, by_offset = 0, xx = 1e-9, x1 = 0, ones = 1e-9;
        for (size_t i = 0; i < held_out.count; i++) {
            double x = held_out.decisions[i], count = counts[held_out.live[i]];
            double chance = logistic(fit.slope * x + fit.offset),
                   target = (held_out.live[i] ? count + 1 : 1) / (count + 2);
            double error = (chance - target) / count, curvature = chance * (1 - chance) / count;
            by_slope += error * x;
            by_offset += error;
            xx += curvature * x * x;
            x1 += curvature * x;
            ones += curvature;
        }
        double determinant = xx * ones - x1 * x1;
        fit.slope -= (ones * by_slope - x1 * by_offset) / determinant;
        fit.offset -= (xx * by_offset - x1 * by_slope) / determinant;
    }
    /* A machine that validates no better than chance gets scores near one half, but keeps its order. */
    return fit.slope > 0.01 && isfinite(fit.offset) ? fit : (vg_calibration){0.01, 0};
}

/* Each decision of the class is spread into a narrow logistic bump, so that no single one decides the
 * quantile. */
static double smoothed_quantile(vg_decisions held_out, bool live, double share) {
    summary all = summarise(held_out, live);
    double width = fmax(0.3 * all.spread * pow(all.count, -0.2), 1e-3);
    double low = all.mean - 100, high = all.mean + 100;
    for (int step = 0; step < 50; step++) {
        double middle = (low + high) / 2, below = 0;
        for (size_t i = 0; i < held_out.count; i++)
            below += held_out.live[i] == live ? logistic((middle - held_out.decisions[i]) / width) : 0;
        *(below > share * all.count ? &high : &low) = middle;
    }
    return low;
}

/* A few hundred images cannot show a rate of one in a thousand. For a target below what they can show without
 * resting on a single image, the threshold moves into the gap between the classes: to its middle, for a
 * target ten times lower or more. */
double vg_bpcer_threshold(vg_decisions held_out, double bpcer) {
    double least = fmin(1.5 / summarise(held_out, true).count, 0.2);
    double seen = smoothed_quantile(held_out, true, fmax(bpcer, least));
    double gap = fmax(seen - smoothed_quantile(held_out, false, 0.99), 0);
    return seen - gap / 2 * fmin(fmax(log10(least / bpcer), 0), 1);
}

double vg_error_rate(vg_decisions held_out, bool live, double threshold) {
    double errors = 0;
    for (size_t i = 0; i < held_out.count; i++)
        errors += held_out.live[i] == live && (held_out.decisions[i] >= threshold) != live;
    return errors / summarise(held_out, live).count;
}

/* The logistic loss of each margin, on a scale that puts the classes' means at -4 and 4. */
double vg_margin_loss(vg_decisions held_out) {
    summary classes[2] = {summarise(held_out, false), summarise(held_out, true)};
    double middle = (classes[0].mean + classes[1].mean) / 2, gap = classes[1].mean - classes[0].mean,
           loss = 0;
    if (gap <= 0)
        return INFINITY;
    for (size_t i = 0; i < held_out.count; i++) {
        double margin = (held_out.live[i] ? 8 : -8) * (held_out.decisions[i] - middle) / gap;
        loss += log1p(exp(-margin)) / (2 * classes[held_out.live[i]].count);
    }
    return loss;
}
