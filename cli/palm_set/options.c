#include "cli/palm_set/options.h"

GOptionEntry vg_option_roi(gboolean *ready_cut) {
    return (GOptionEntry){
        "roi", 0, 0, G_OPTION_ARG_NONE, ready_cut, "The images are ready-cut ROIs, not whole hands"};
}

GOptionEntry vg_option_pattern(char **pattern) {
    return (GOptionEntry){
        "pattern", 0,
        0,         G_OPTION_ARG_STRING,
        pattern,   "The images lie in one flat folder, and this picks the palm out of a name: '^(\\d+_[lr])'",
        "REGEX"};
}

GOptionEntry vg_option_model(char **path) {
    return (GOptionEntry){"model", 0, 0, G_OPTION_ARG_FILENAME, path, "The projection (the built-in one)",
                          "MODEL"};
}

GOptionEntry vg_option_method(char **name) {
    return (GOptionEntry){"method",
                          0,
                          0,
                          G_OPTION_ARG_STRING,
                          name,
                          "The subspace to train (sdspca-npe)",
                          "sdspca-npe|sdspca|pca|npe"};
}

GOptionEntry vg_option_fmr(double *rate) {
    return (GOptionEntry){"fmr", 0, 0, G_OPTION_ARG_DOUBLE, rate, "The target false match rate (1e-5)",
                          "RATE"};
}

vg_status vg_option_check_rate(const char *option, double rate) {
    return rate > 0 && rate < 1
               ? vg_ok()
               : vg_fail(VG_INVALID_ARGUMENT, "%s must lie between 0 and 1, as in 1e-5", option);
}
