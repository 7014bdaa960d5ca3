/* `veingate train liveness`. */
#include "cli/liveness/options.h"
#include "cli/liveness/summary.h"
#include "cli/shell/command.h"
#include "common/base/file.h"
#include "services/liveness/detector.h"

static vg_status check_destination(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR) || g_file_test(path, G_FILE_TEST_IS_DIR))
        return vg_fail(VG_INVALID_ARGUMENT, "--out must name a file in a folder that exists, not %s", path);
    return vg_ok();
}

static vg_status train_liveness(vg_cli *cli) {
    g_auto(vg_liveness_flags) flags = {0};
    g_autofree char *out = NULL;
    const GOptionEntry own[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "Where to write the model", "MODEL"},
        {"sensor", 0, 0, G_OPTION_ARG_STRING, &flags.sensor, "The sensor's name, to record in the model",
         "NAME"},
        {"attacks", 0, 0, G_OPTION_ARG_STRING, &flags.attacks, "Train on these kinds of attack alone", "A,B"},
        {0},
    };
    VG_TRY(vg_liveness_parse(cli, own, &flags));
    if (!out)
        return vg_cli_misuse(cli, "--out is missing");
    VG_TRY(check_destination(out));
    g_autoptr(vg_model) model = NULL;
    VG_TRY(vg_liveness_model(NULL, cli->words[0], &flags, &model));
    GBytes *file = vg_model_bytes(model);
    VG_TRY(vg_file_write(out, g_bytes_get_data(file, NULL), g_bytes_get_size(file), 0666));

    g_autofree char *shown = g_filename_display_name(out), *text = vg_liveness_summary(model);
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
