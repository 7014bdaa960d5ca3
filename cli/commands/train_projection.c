/* `veingate train projection`: a projection model from labelled palms. */
#include "cli/palm_set/options.h"
#include "cli/palm_set/palm_file.h"
#include "cli/palm_set/palm_set.h"
#include "cli/shell/command.h"
#include "cli/shell/output.h"
#include "common/base/file.h"
#include "services/feature/training.h"

typedef struct {
    const vg_palm_set *set;
    const size_t *chosen;
    vg_palm_reader reader;
    vg_roi *rois;
    vg_advice *advice;
} loading;

static vg_status load_roi(void *context, size_t index) {
    const loading *job = context;
    return vg_palm_file_roi(job->reader, vg_palm_set_image(job->set, job->chosen[index])->path,
                            &job->rois[index], &job->advice[index]);
}

/* Reads only the images that training would use, so that memory does not grow with the set. */
static vg_status train_on(const vg_palm_set *set, bool ready_cut, const vg_training_options *options,
                          size_t *not_acquired, GBytes **file) {
    g_autofree uint32_t *palms = g_new(uint32_t, set->images->len);
    for (guint i = 0; i < set->images->len; i++)
        palms[i] = vg_palm_set_image(set, i)->palm;
    g_autoptr(GArray) sample = vg_training_sample(palms, set->images->len);
    g_autofree vg_roi *rois = g_new(vg_roi, sample->len);
    g_autofree vg_advice *advice = g_new(vg_advice, sample->len);
    loading job = {set, (const size_t *)sample->data, {ready_cut, options->preset}, rois, advice};
    VG_TRY(vg_parallel_for(sample->len, load_roi, &job, vg_cli_progress(), "Reading images"));

    size_t count = 0;
    for (size_t i = 0; i < sample->len; i++)
        if (!advice[i]) {
            rois[count] = rois[i];
            palms[count++] = vg_palm_set_image(set, job.chosen[i])->palm;
        }
    *not_acquired = sample->len - count;
    if (count == 0 && !ready_cut)
        return vg_fail(VG_INVALID_ARGUMENT, "no image shows a hand; if they are ready-cut ROIs, add --roi");
    return vg_projection_train(rois, palms, count, options, vg_cli_progress(), file);
}

static double number(const json_t *about, const char *part, const char *key) {
    return json_number_value(json_object_get(part ? json_object_get(about, part) : about, key));
}

static vg_status print_model(vg_cli *cli, GBytes *file, const char *path, size_t images,
                             size_t not_acquired) {
    g_autoptr(vg_model) model = NULL;
    VG_TRY(vg_model_open(file, VG_PROJECTION_MODEL, &model));
    json_t *about = json_deep_copy(vg_model_about(model));
    json_object_update_new(about, json_pack("{ss sI sI}", "model", vg_model_id(model), "images",
                                            (json_int_t)images, "not_acquired", (json_int_t)not_acquired));
    const char *shown = vg_shown(cli->arena, path);
    vg_cli_print(cli, about,
                 "Wrote model %.12s to %s\n"
                 "Of %zu images, %zu were not acquired and %g were fitted to, from %g palms\n"
                 "%s with alpha %g, beta %g, delta %g and %g dimensions %s after %g rounds\n"
                 "On %g other palms the vectors' separation (d') is %.2f\n"
                 "Calibrated on %g pairs from %g palms more",
                 vg_model_id(model), shown, images, not_acquired, number(about, "fit", "images"),
                 number(about, "fit", "palms"), json_string_value(json_object_get(about, "method")),
                 number(about, NULL, "alpha"), number(about, NULL, "beta"), number(about, NULL, "delta"),
                 number(about, NULL, "dimensions"),
                 json_is_true(json_object_get(about, "converged")) ? "converged" : "had not converged",
                 number(about, NULL, "rounds"), number(about, "validation", "palms"),
                 number(about, "validation", "separation"), number(about, "calibration", "pairs"),
                 number(about, "calibration", "palms"));
    return vg_ok();
}

static vg_status train(vg_cli *cli) {
    vg_training_options settings = vg_training_defaults();
    vg_sdspca_settings *subspace = &settings.subspace;
    gboolean ready_cut = false;
    char *out = NULL, *pattern = NULL, *preset = NULL, *method = NULL;
    const GOptionEntry options[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "Where to write the model", "MODEL"},
        vg_option_roi(&ready_cut),
        vg_option_pattern(&pattern),
        {"preset", 0, 0, G_OPTION_ARG_STRING, &preset, "The matcher to train for (default)", "default|paper"},
        vg_option_method(&method),
        {"alpha", 0, 0, G_OPTION_ARG_DOUBLE, &subspace->alpha, "The weight of the labels (by validation)",
         "X"},
        {"beta", 0, 0, G_OPTION_ARG_DOUBLE, &subspace->beta, "The weight of sparsity (by validation)", "X"},
        {"delta", 0, 0, G_OPTION_ARG_DOUBLE, &subspace->delta, "The weight of neighbourhoods (by validation)",
         "X"},
        {"dimensions", 0, 0, G_OPTION_ARG_INT, &subspace->dimensions, "The subspace's size, k (128)", "N"},
        {"neighbours", 0, 0, G_OPTION_ARG_INT, &subspace->neighbours, "Of each sample in the graph (3)", "N"},
        {0},
    };
    VG_TRY(vg_cli_parse(cli, options, 1, 1));
    if (!out)
        return vg_cli_misuse(cli, "--out must name the model to write");
    VG_TRY(vg_output_check(out));
    if (preset)
        VG_TRY(vg_match_preset_parse(preset, &settings.preset));
    if (method)
        VG_TRY(vg_subspace_method_parse(method, &subspace->method));

    g_auto(vg_palm_set) set = {0};
    g_autoptr(GBytes) file = NULL;
    size_t not_acquired = 0;
    VG_TRY(vg_palm_set_list(cli->words[0], pattern, &set));
    VG_TRY(train_on(&set, ready_cut, &settings, &not_acquired, &file));
    /* A model that was fitted to people's palms is for its owner's eyes. */
    VG_TRY(vg_file_write(out, vg_span_of_bytes(file), 0600));
    return print_model(cli, file, out, set.images->len, not_acquired);
}

const vg_command vg_commands_train_projection[] = {
    {"train projection", "SET --out MODEL [--roi] [--preset paper]",
     "Train and calibrate an SDSPCA-NPE projection on labelled palms\n\n"
     "SET holds a folder for each palm, or enrol/PALM/ and probe/PALM/. It needs 30 palms with two images "
     "each.",
     train},
    {0},
};
