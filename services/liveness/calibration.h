/* From an SVM's decisions on held-out images to chances and a threshold. Both classes must be present. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const double *decisions; /* live is high */
    const bool *live;
    size_t count;
} vg_decisions;

/* The log odds of being live are slope x decision + offset. */
typedef struct {
    double slope, offset;
} vg_calibration;

/* Platt's logistic fit, with both classes weighing the same. */
vg_calibration vg_calibrate(vg_decisions held_out);

/* The decision below which the share `bpcer` of live images is expected to fall. */
double vg_bpcer_threshold(vg_decisions held_out, double bpcer);

/* The share of one class on the wrong side of a threshold. */
double vg_error_rate(vg_decisions held_out, bool live, double threshold);

/* A smooth stand-in for the error rate, which still ranks two machines when neither makes a mistake. */
double vg_margin_loss(vg_decisions held_out);
