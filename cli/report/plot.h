/* Plots of scores, added to a page as SVG. Their size does not grow with the number of scores. */
#pragma once

#include "cli/report/page.h"
#include "cli/report/scores.h"

typedef struct {
    const char *caption, *x, *y;
} vg_plot_labels;

typedef struct {
    const char *name;
    vg_scores wanted, unwanted; /* those that should pass, and those that should not */
} vg_det_curve;

/* Detection error trade-off on logarithmic axes: unwanted scores that pass (x) against wanted ones that fail
 * (y). A rate of zero lies on the axis. A dot marks the threshold on each curve, unless it is NAN. */
void vg_plot_det(vg_page *page, vg_plot_labels labels, const vg_det_curve *curves, size_t count,
                 double threshold);

typedef struct {
    const char *name;
    vg_scores scores;
} vg_histogram;

/* Overlaid histograms of the finite scores, each as shares of its own, with a line at the threshold unless
 * NAN. */
void vg_plot_histograms(vg_page *page, vg_plot_labels labels, const vg_histogram *histograms, size_t count,
                        double threshold);
