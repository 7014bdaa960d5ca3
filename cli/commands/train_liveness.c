/* `veingate train liveness`. */
#include "cli/liveness/options.h"
#include "cli/liveness/summary.h"
#include "cli/shell/command.h"
#include "cli/shell/output.h"
#include "common/base/file.h"
#include "services/liveness/detector.h"

static vg_status train_liveness(vg_cli *cli) {
    vg_liveness_options options = {0};
    char *out = NULL;
    const GOptionEntry own[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "Where to write the model", "MODEL"},
        {"sensor", 0, 0, G_OPTION_ARG_STRING, &options.sensor, "The sensor's name, to record in the model",
         "NAME"},
        {"attacks", 0, 0, G_OPTION_ARG_STRING, &options.attacks, "Train on these kinds of attack alone",
         "A,B"},
        {0},
    };
    VG_TRY(vg_liveness_parse(cli, own, &options));
    if (!out)
        return vg_cli_misuse(cli, "--out is missing");
    VG_TRY(vg_output_check(out));
    g_autoptr(vg_model) model = NULL;
    VG_TRY(vg_liveness_model(NULL, cli->words[0], &options, &model));
    GBytes *file = vg_model_bytes(model);
    VG_TRY(vg_file_write(out, vg_span_of_bytes(file), 0666));

    const char *shown = vg_shown(cli->arena, out);
    g_autofree char *text = vg_liveness_summary(model);
    json_t *result = json_pack("{ss ss sI}", "model", shown, "id", vg_model_id(model), "bytes",
                               (json_int_t)g_bytes_get_size(file));
    json_object_update(result, vg_model_about(model));
    vg_cli_print(cli, result, "Wrote %s. %s", shown, text);
    return vg_ok();
}

const vg_command vg_commands_train_liveness[] = {
    {"train liveness", "DIR --out MODEL",
     "Train a liveness model for one sensor\n\n"
     "DIR holds live/ and spoof/KIND/, or is a LivDet folder. Given live palms alone, it simulates the "
     "attacks.",
     train_liveness},
    {0},
};
