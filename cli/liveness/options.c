#include "cli/liveness/options.h"

#include "cli/palm_set/options.h"
#include "services/liveness/detector.h"

#include <math.h>

vg_status vg_liveness_parse(vg_cli *cli, const GOptionEntry *own, vg_liveness_options *options) {
    double bpcer_pct = NAN;
    const GOptionEntry training[] = {
        {"preset", 0, 0, G_OPTION_ARG_STRING, &options->preset,
         "Search for the best network (default), take the usual one, or take the published one",
         "default|quick|paper"},
        {"network", 0, 0, G_OPTION_ARG_STRING, &options->network,
         "Take this network, such as \"patches=3 grey:sign:5:12 local:contrast:7:3,4\"", "TEXT"},
        {"modality", 0, 0, G_OPTION_ARG_STRING, &options->modality, "What the images show (told from them)",
         "palm|fingerprint"},
        {"bpcer", 0, 0, G_OPTION_ARG_DOUBLE, &bpcer_pct,
         "Set the threshold to reject this share of live presentations (palms 0.1, fingerprints 2)",
         "PERCENT"},
        {"simulate", 0, 0, G_OPTION_ARG_NONE, &options->simulate,
         "Train on simulated palm attacks as well as the recorded ones", NULL},
        {"any-size", 0, 0, G_OPTION_ARG_NONE, &options->any_size,
         "Take images of any size, not one sensor's alone", NULL},
        vg_option_pattern((char **)&options->pattern),
        {"seed", 0, 0, G_OPTION_ARG_INT64, &options->seed, "Fixes every random choice (0)", "N"},
    };
    g_autoptr(GArray) entries = g_array_new(true, false, sizeof(GOptionEntry));
    for (; own->long_name; own++)
        g_array_append_vals(entries, own, 1);
    g_array_append_vals(entries, training, G_N_ELEMENTS(training));
    VG_TRY(vg_cli_parse(cli, (const GOptionEntry *)entries->data, 1, 1));
    if (bpcer_pct < 0.001 || bpcer_pct > 50)
        return vg_cli_misuse(cli, "--bpcer is a percentage from 0.001 to 50");
    options->bpcer_pct = isnan(bpcer_pct) ? 0 : bpcer_pct;
    return vg_ok();
}

vg_status vg_liveness_model(const char *path, const char *folder, const vg_liveness_options *options,
                            vg_model **model) {
    if (path && (options->preset || options->network || options->attacks || options->simulate ||
                 options->bpcer_pct > 0))
        return vg_fail(
            VG_INVALID_ARGUMENT,
            "the options of training cannot change the model that --model names: leave out one or the other");
    if (path)
        return vg_model_read(path, VG_LIVENESS_MODEL, model);
    g_autoptr(GBytes) file = NULL;
    VG_TRY(vg_liveness_train_folder(folder, options, vg_cli_progress(), &file));
    return vg_model_open(file, VG_LIVENESS_MODEL, model);
}
