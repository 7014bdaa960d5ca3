/* `veingate eval match`: error rates on a labelled set, by the code that the services run. */
#include "cli/first_model/first_model.h"
#include "cli/match_eval/paper_protocol.h"
#include "cli/match_eval/report.h"
#include "cli/match_eval/results.h"
#include "cli/palm_set/options.h"
#include "cli/shell/command.h"
#include "cli/shell/output.h"

#include <string.h>

typedef struct {
    gboolean ready_cut;
    char *pattern, *model, *scores, *report, *protocol, *preset, *method;
    vg_target_rates targets;
} request;

static vg_status follow_paper(vg_cli *cli, const request *asked) {
    if (asked->model || asked->scores || asked->report)
        return vg_cli_misuse(
            cli, "--protocol paper trains its own model, and takes no --model, --scores or --report");
    vg_training_options options = vg_training_defaults();
    VG_TRY(vg_match_preset_parse(asked->preset ? asked->preset : "paper", &options.preset));
    if (asked->method)
        VG_TRY(vg_subspace_method_parse(asked->method, &options.subspace.method));
    g_auto(vg_palm_set) set = {0};
    VG_TRY(vg_palm_set_list(cli->words[0], asked->pattern, &set));
    vg_paper_result result;
    VG_TRY(vg_paper_protocol_run(&set, asked->ready_cut, options, vg_cli_progress(), &result));
    vg_cli_print(cli,
                 json_pack("{sI sI sI sf sf}", "palms", (json_int_t)result.palms, "genuine",
                           (json_int_t)result.genuine, "impostor", (json_int_t)result.impostor,
                           "eer_with_self_pairs_pct", 100 * result.eer_with_self_pairs, "eer_pct",
                           100 * result.eer),
                 "%zu palms, all seen in training; %zu genuine and %zu impostor trials\n"
                 "Equal error rate %s as the paper counts, and %s without pairs of an image with itself",
                 result.palms, result.genuine, result.impostor,
                 vg_percent_of(result.eer_with_self_pairs).text, vg_percent_of(result.eer).text);
    return vg_ok();
}

static vg_status enrol_and_probe(vg_cli *cli, const request *asked) {
    if (asked->preset || asked->method)
        return vg_cli_misuse(cli,
                             "--preset and --method go with --protocol paper; otherwise train a model with "
                             "them, and give it as --model");
    VG_TRY(vg_option_check_rate("--fmr", asked->targets.false_match_rate));
    VG_TRY(vg_option_check_rate("--fpir", asked->targets.false_positive_rate));
    VG_TRY(vg_output_check(asked->scores));
    VG_TRY(vg_output_check(asked->report));
    g_autoptr(vg_model) model = NULL;
    g_auto(vg_match_trials) trials = {.ready_cut = asked->ready_cut, .targets = asked->targets};
    VG_TRY(vg_projection_or_first(asked->model, &model));
    VG_TRY(vg_palm_set_list(cli->words[0], asked->pattern, &trials.set));
    VG_TRY(vg_match_trials_run(&trials, model, vg_cli_progress()));

    g_autoptr(GArray) figures = vg_match_figures_of(&trials);
    if (asked->scores)
        VG_TRY(vg_match_trials_write_csv(&trials, asked->scores));
    if (asked->report)
        VG_TRY(vg_match_report_write(&trials, figures, cli->words[0], vg_model_id(model), asked->report));
    g_autofree char *text = vg_match_figures_text(&trials, figures);
    vg_cli_print(cli, vg_match_figures_json(&trials, figures), "%s", text);
    return vg_ok();
}

static vg_status evaluate(vg_cli *cli) {
    request asked = {.targets = {VG_DEFAULT_FALSE_MATCH_RATE, VG_DEFAULT_FALSE_POSITIVE_RATE}};
    const GOptionEntry options[] = {
        vg_option_roi(&asked.ready_cut),
        vg_option_pattern(&asked.pattern),
        vg_option_model(&asked.model),
        vg_option_fmr(&asked.targets.false_match_rate),
        {"fpir", 0, 0, G_OPTION_ARG_DOUBLE, &asked.targets.false_positive_rate,
         "The target false positive rate of a search (1e-3)", "RATE"},
        {"scores", 0, 0, G_OPTION_ARG_FILENAME, &asked.scores, "Write the score of every probe and palm",
         "CSV"},
        {"report", 0, 0, G_OPTION_ARG_FILENAME, &asked.report, "Write a page with plots and the worst pairs",
         "HTML"},
        {"protocol", 0, 0, G_OPTION_ARG_STRING, &asked.protocol,
         "Train and test on the same palms, as the paper does", "paper"},
        {"preset", 0, 0, G_OPTION_ARG_STRING, &asked.preset, "With --protocol: the matcher (paper)",
         "paper|default"},
        vg_option_method(&asked.method),
        {0},
    };
    VG_TRY(vg_cli_parse(cli, options, 1, 1));
    if (asked.protocol && strcmp(asked.protocol, "paper") != 0)
        return vg_cli_misuse(cli, "the only --protocol is paper");
    return asked.protocol ? follow_paper(cli, &asked) : enrol_and_probe(cli, &asked);
}

const vg_command vg_commands_eval_match[] = {
    {"eval match", "SET [--roi] [--model MODEL] [--scores CSV] [--report HTML]",
     "Measure matching errors on labelled palms\n\n"
     "SET holds enrol/PALM/ and probe/PALM/. With only a folder for each palm, or with --pattern, the "
     "earlier\n"
     "half of each palm's images is enrolled.",
     evaluate},
    {0},
};
