/* `veingate eval liveness`. */
#include "cli/liveness/options.h"
#include "cli/liveness/report.h"
#include "cli/liveness/results.h"
#include "cli/shell/output.h"

#include <string.h>

/* Frames of one size may still come from different sensors, which only their names can show. */
static vg_status check_purpose(const vg_model *model, const vg_detector *detector,
                               const vg_liveness_options *options) {
    const char *sensor = json_string_value(json_object_get(vg_model_about(model), "sensor"));
    if (options->sensor && *sensor && strcmp(sensor, options->sensor) != 0)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the model is for another sensor, \"%s\", and not for \"%s\": train one for it, or "
                       "leave out --sensor",
                       sensor, options->sensor);
    const char *modality = vg_modality_name(vg_detector_modality(detector));
    if (options->modality && strcmp(modality, options->modality) != 0)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the model's modality is %s, not %s: leave out --modality, or train another", modality,
                       options->modality);
    return vg_ok();
}

static vg_status eval_liveness(vg_cli *cli) {
    vg_liveness_options options = {0};
    char *model_path = NULL, *training = NULL, *attacks = NULL, *report = NULL;
    const GOptionEntry own[] = {
        {"model", 0, 0, G_OPTION_ARG_FILENAME, &model_path, "The model to measure", "MODEL"},
        {"report", 0, 0, G_OPTION_ARG_FILENAME, &report, "Write a report, with some of the images in it",
         "HTML"},
        {"attacks", 0, 0, G_OPTION_ARG_STRING, &attacks, "Try these kinds of attack alone", "A,B"},
        {"sensor", 0, 0, G_OPTION_ARG_STRING, &options.sensor, "Refuse a model that names another sensor",
         "NAME"},
        {"train", 0, 0, G_OPTION_ARG_FILENAME, &training,
         "In place of --model, train on this folder with the options below", "DIR"},
        {"train-attacks", 0, 0, G_OPTION_ARG_STRING, &options.attacks, "Train on these kinds of attack alone",
         "A,B"},
        {0},
    };
    VG_TRY(vg_liveness_parse(cli, own, &options));
    if (!model_path == !training)
        return vg_cli_misuse(cli, "give either --model or --train");
    VG_TRY(vg_output_check(report));
    g_autoptr(vg_model) model = NULL;
    g_autoptr(vg_detector) detector = NULL;
    VG_TRY(vg_liveness_model(model_path, training, &options, &model));
    VG_TRY(vg_detector_new(model, &detector));
    VG_TRY(check_purpose(model, detector, &options));

    g_auto(vg_trials) trials = {detector, options.any_size, options.seed, options.pattern};
    VG_TRY(vg_trials_run(&trials, cli->words[0], attacks, vg_cli_progress()));
    g_auto(vg_liveness_figures) figures = vg_liveness_measure(&trials);
    if (report)
        VG_TRY(vg_liveness_report(report, &trials, &figures, model));
    g_autofree char *text = vg_liveness_text(&figures);
    vg_cli_print(cli, vg_liveness_json(&figures, model), "%s", text);
    return vg_ok();
}

const vg_command vg_commands_eval_liveness[] = {
    {"eval liveness", "DIR --model MODEL | --train DIR",
     "Measure how often a liveness model rejects the live and passes attacks\n\n"
     "DIR holds live/ and spoof/KIND/, or is a LivDet folder. Given live palms alone, it simulates the "
     "attacks.",
     eval_liveness},
    {0},
};
