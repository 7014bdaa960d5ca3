/* `veingate compare`: are two images of one palm? It needs no site, and does not check liveness. */
#include "cli/first_model/first_model.h"
#include "cli/palm_set/options.h"
#include "cli/palm_set/palm_file.h"
#include "cli/shell/command.h"
#include "common/template/scorer.h"
#include "common/template/threshold.h"

/* Under advice, prints it and leaves *template_bytes NULL. */
static vg_status acquire(vg_cli *cli, const vg_extractor *extractor, bool ready_cut, const char *path,
                         GBytes **template_bytes) {
    vg_advice advice;
    VG_TRY(vg_palm_file_template(extractor, ready_cut, path, template_bytes, &advice));
    if (!advice)
        return vg_ok();
    const char *shown = vg_shown(cli->arena, path);
    cli->exit = VG_EXIT_RETRY;
    vg_cli_print(cli,
                 json_pack("{sb ss ss ss}", "match", false, "file", shown, "advice", vg_advice_name(advice),
                           "message", vg_advice_text(advice)),
                 "%s: %s%s", shown, vg_advice_text(advice),
                 advice == VG_ADVICE_NO_HAND && !ready_cut ? " (or, for ready-cut ROIs, add --roi)" : "");
    return vg_ok();
}

static vg_status judge(vg_cli *cli, vg_model *model, GBytes *enrolled, GBytes *presented, double threshold) {
    g_autoptr(vg_scorer) scorer = NULL;
    g_autoptr(vg_probe) probe = NULL;
    double score;
    VG_TRY(vg_scorer_new(model, &scorer));
    VG_TRY(vg_probe_new(scorer, presented, &probe));
    VG_TRY(vg_probe_score(probe, &enrolled, 1, &score));
    bool match = score >= threshold;
    cli->exit = match ? VG_EXIT_DONE : VG_EXIT_REJECTED;
    vg_cli_print(cli, json_pack("{sb sf sf}", "match", match, "score", score, "threshold", threshold),
                 "%s: score %.2f, threshold %.2f", match ? "Same palm" : "No match", score, threshold);
    return vg_ok();
}

static vg_status compare(vg_cli *cli) {
    gboolean ready_cut = false;
    char *model_path = NULL;
    double rate = VG_DEFAULT_FALSE_MATCH_RATE;
    const GOptionEntry options[] = {
        vg_option_roi(&ready_cut), vg_option_model(&model_path), vg_option_fmr(&rate), {0}};
    VG_TRY(vg_cli_parse(cli, options, 2, 2));
    VG_TRY(vg_option_check_rate("--fmr", rate));
    g_autoptr(vg_model) model = NULL;
    g_autoptr(vg_extractor) extractor = NULL;
    VG_TRY(vg_projection_or_first(model_path, &model));
    VG_TRY(vg_extractor_new(model, &extractor));

    g_autoptr(GBytes) first = NULL, second = NULL;
    VG_TRY(acquire(cli, extractor, ready_cut, cli->words[0], &first));
    if (first)
        VG_TRY(acquire(cli, extractor, ready_cut, cli->words[1], &second));
    return second ? judge(cli, model, first, second, vg_verify_threshold(rate)) : vg_ok();
}

const vg_command vg_commands_compare[] = {
    {"compare", "A B",
     "Say whether two images are of one palm\n\n"
     "It exits with 0 for a match, 1 for none and 3 if an image shows no usable palm. Liveness is not "
     "checked.",
     compare},
    {0},
};
