#include "cli/report/plot.h"

#include <math.h>

/* The drawing's size, and the edges of the area inside its axes. */
enum {
    WIDTH = 520,
    HEIGHT = 380,
    LEFT = 66,
    RIGHT = 500,
    TOP = 12,
    BOTTOM = 334,
    BINS = 48,
};

/* Okabe and Ito's colours, which colour-blind readers can tell apart. */
static const char *colour(size_t series) {
    static const char *const COLOURS[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#000"};
    return COLOURS[series % G_N_ELEMENTS(COLOURS)];
}

typedef struct {
    double low, high;
    int from, to; /* where those lie in the drawing */
    bool logarithmic, percent;
} axis;

static double place(axis scale, double value) {
    value = CLAMP(value, scale.low, scale.high);
    double share = scale.logarithmic ? log(value / scale.low) / log(scale.high / scale.low)
                                     : (value - scale.low) / (scale.high - scale.low);
    return scale.from + share * (scale.to - scale.from);
}

/* 1, 2 or 5 times a power of ten, giving at most eight steps. */
static double round_step(double range) {
    double power = pow(10, floor(log10(range / 8))), least = range / 8 / power;
    return power * (least <= 1 ? 1 : least <= 2 ? 2 : least <= 5 ? 5 : 10);
}

static void draw_grid(GString *svg, axis scale) {
    double step = scale.logarithmic ? 1 : round_step(scale.high - scale.low);
    double first = scale.logarithmic ? round(log10(scale.low)) : ceil(scale.low / step);
    for (int i = 0; i < 20; i++) {
        double value = scale.logarithmic ? pow(10, first + i) : (first + i) * step, at = place(scale, value);
        if (value > scale.high + 1e-9 * step)
            break;
        if (scale.from == LEFT)
            g_string_append_printf(
                svg, "<path d='M%.1f %dV%d' stroke='#e3e7ec'/><text x='%.1f' y='%d' text-anchor='middle'>",
                at, TOP, BOTTOM, at, BOTTOM + 17);
        else
            g_string_append_printf(
                svg, "<path d='M%d %.1fH%d' stroke='#e3e7ec'/><text x='%d' y='%.1f' text-anchor='end'>", LEFT,
                at, RIGHT, LEFT - 5, at + 4);
        g_string_append_printf(svg, "%s%g%s</text>", scale.logarithmic && !i ? "≤" : "",
                               scale.percent ? 100 * value : value, scale.percent ? "%" : "");
    }
}

static GString *start_plot(vg_plot_labels labels, axis x, axis y) {
    GString *svg = g_string_new(NULL);
    g_string_printf(svg, "<svg viewBox='0 0 %d %d' role='img' fill='#1c2430'>", WIDTH, HEIGHT);
    draw_grid(svg, x);
    draw_grid(svg, y);
    g_string_append_printf(svg, "<path d='M%d %dV%dH%d' fill='none' stroke='#8a94a3'/>", LEFT, TOP, BOTTOM,
                           RIGHT);
    g_string_append_printf(svg, "<text x='%d' y='%d' text-anchor='middle'>", (LEFT + RIGHT) / 2, HEIGHT - 8);
    vg_markup_append(svg, labels.x);
    g_string_append_printf(svg, "</text><text transform='translate(12 %d) rotate(-90)' text-anchor='middle'>",
                           (TOP + BOTTOM) / 2);
    vg_markup_append(svg, labels.y);
    return g_string_append(svg, "</text>");
}

static void add_to_legend(GString *svg, size_t series, const char *name) {
    int y = TOP + 16 + 17 * (int)series;
    g_string_append_printf(svg,
                           "<path d='M%d %dh14' stroke='%s' stroke-width='4'/><text x='%d' y='%d' "
                           "text-anchor='end' stroke='#fff' stroke-width='3' paint-order='stroke'>",
                           RIGHT - 20, y - 4, colour(series), RIGHT - 26, y);
    vg_markup_append(svg, name);
    g_string_append(svg, "</text>");
}

static void finish_plot(vg_page *page, GString *svg, vg_plot_labels labels) {
    vg_page_drawing(page, g_string_append(svg, "</svg>")->str, labels.caption);
}

static double share_below(vg_scores scores, double threshold) {
    return (double)vg_scores_below(scores, threshold) / (double)MAX(scores.count, 1);
}

/* An axis of rates that starts below the least that this many trials can show. */
static axis rate_axis(size_t trials, int from, int to) {
    return (axis){pow(10, -ceil(log10(1.5 * (double)MAX(trials, 10)))), 1, from, to, true, true};
}

/* One point for each column of the drawing, written only where the curve steps. */
static void draw_curve(GString *svg, const vg_det_curve *curve, axis x, axis y) {
    double last = NAN;
    for (int column = LEFT; column <= RIGHT; column++) {
        double rate = x.low * pow(x.high / x.low, (double)(column - LEFT) / (RIGHT - LEFT));
        double height = place(y, share_below(curve->wanted, vg_scores_threshold(curve->unwanted, rate)));
        if (column == LEFT)
            g_string_append_printf(svg, "M%d %.1f", column, height);
        else if (height != last || column == RIGHT)
            g_string_append_printf(svg, "H%dV%.1f", column, height);
        last = height;
    }
}

void vg_plot_det(vg_page *page, vg_plot_labels labels, const vg_det_curve *curves, size_t count,
                 double threshold) {
    size_t wanted = 0, unwanted = 0;
    for (size_t i = 0; i < count; i++) {
        wanted = MAX(wanted, curves[i].wanted.count);
        unwanted = MAX(unwanted, curves[i].unwanted.count);
    }
    axis x = rate_axis(unwanted, LEFT, RIGHT), y = rate_axis(wanted, BOTTOM, TOP);
    g_autoptr(GString) svg = start_plot(labels, x, y);
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(svg, "<path fill='none' stroke='%s' stroke-width='2' d='", colour(i));
        draw_curve(svg, &curves[i], x, y);
        g_string_append(svg, "'/>");
        if (!isnan(threshold))
            g_string_append_printf(svg, "<circle r='4' fill='%s' cx='%.1f' cy='%.1f'/>", colour(i),
                                   place(x, 1 - share_below(curves[i].unwanted, threshold)),
                                   place(y, share_below(curves[i].wanted, threshold)));
        add_to_legend(svg, i, curves[i].name);
    }
    finish_plot(page, svg, labels);
}

static vg_scores finite_part(vg_scores scores) {
    size_t first = vg_scores_below(scores, -G_MAXDOUBLE), end = vg_scores_below(scores, INFINITY);
    return (vg_scores){first < end ? scores.values + first : NULL, end - first};
}

static axis score_axis(const vg_histogram *histograms, size_t count, double threshold) {
    double low = isfinite(threshold) ? threshold : NAN, high = low;
    for (size_t i = 0; i < count; i++) {
        vg_scores finite = finite_part(histograms[i].scores);
        low = finite.values ? fmin(low, finite.values[0]) : low;
        high = finite.values ? fmax(high, finite.values[finite.count - 1]) : high;
    }
    if (isnan(low))
        low = high = 0;
    double room = high > low ? (high - low) / BINS : 1;
    return (axis){low - room, high + room, LEFT, RIGHT};
}

static double bin_share(vg_scores scores, axis x, int bin) {
    double width = (x.high - x.low) / BINS;
    vg_scores finite = finite_part(scores);
    return share_below(finite, x.low + (bin + 1) * width) - share_below(finite, x.low + bin * width);
}

void vg_plot_histograms(vg_page *page, vg_plot_labels labels, const vg_histogram *histograms, size_t count,
                        double threshold) {
    axis x = score_axis(histograms, count, threshold), y = {0, 0.01, BOTTOM, TOP, .percent = true};
    for (size_t i = 0; i < count; i++)
        for (int bin = 0; bin < BINS; bin++)
            y.high = fmax(y.high, 1.2 * bin_share(histograms[i].scores, x, bin));
    g_autoptr(GString) svg = start_plot(labels, x, y);
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(svg, "<path fill='%s' fill-opacity='.35' stroke='%s' d='M%d %d", colour(i),
                               colour(i), LEFT, BOTTOM);
        for (int bin = 0; bin < BINS; bin++)
            g_string_append_printf(svg, "V%.1fh%.2f", place(y, bin_share(histograms[i].scores, x, bin)),
                                   (double)(RIGHT - LEFT) / BINS);
        g_string_append_printf(svg, "V%d'/>", BOTTOM);
    }
    if (!isnan(threshold))
        g_string_append_printf(svg, "<path d='M%.1f %dV%d' stroke='#1c2430' stroke-dasharray='5 4'/>",
                               place(x, threshold), TOP, BOTTOM);
    for (size_t i = 0; i < count; i++)
        add_to_legend(svg, i, histograms[i].name);
    finish_plot(page, svg, labels);
}
