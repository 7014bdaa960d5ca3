/* `veingate replay`: a scenario's captures through a running site, against the decisions that it expects. */
#include "cli/report/page.h"
#include "cli/scenario/scenario.h"
#include "cli/shell/output.h"
#include "cli/site/decisions.h"
#include "common/base/file.h"

typedef enum {
    PASSED,
    FAILED, /* another answer came */
    BROKEN, /* none came */
} verdict;

typedef struct {
    const PbDecision *decision;
    const PbRetry *retry;
} answer;

typedef struct {
    const vg_scenario *scenario;
    GString *junit;
    int counts[BROKEN + 1];
} tally;

static vg_status enrol(vg_client *client, const vg_case *step, PbPresentation **shown, answer *got) {
    PbEnrolRequest *ask = vg_new(client->arena, PbEnrolRequest);
    *ask = (PbEnrolRequest){ask->base,    step->subject,          step->n_files,           shown,
                            step->device, .sensor = step->sensor, .replace = step->replace};
    PbEnrolResponse *response;
    VG_TRY(vg_client_call(client, &PbSubjectService_type, ask, &response));
    *got = (answer){VG_ANSWER_OF(PbEnrolResponse, response)};
    return vg_ok();
}

static vg_status verify(vg_client *client, const vg_case *step, PbPresentation **shown, answer *got) {
    PbVerifyRequest *ask = vg_new(client->arena, PbVerifyRequest);
    *ask = (PbVerifyRequest){ask->base,
                             *shown,
                             step->device,
                             step->door,
                             step->sensor,
                             .claim_case = PbVerifyRequest_case(CLAIM_SUBJECT),
                             .subject = step->subject};
    PbVerifyResponse *response;
    VG_TRY(vg_client_call(client, &PbAccessService_type, ask, &response));
    *got = (answer){VG_ANSWER_OF(PbVerifyResponse, response)};
    return vg_ok();
}

static vg_status identify(vg_client *client, const vg_case *step, PbPresentation **shown, answer *got) {
    PbIdentifyRequest *ask = vg_new(client->arena, PbIdentifyRequest);
    *ask = (PbIdentifyRequest){ask->base, *shown, step->device, step->door, step->sensor};
    PbIdentifyResponse *response;
    VG_TRY(vg_client_call(client, &PbAccessService_type, ask, &response));
    *got = (answer){VG_ANSWER_OF(PbIdentifyResponse, response)};
    return vg_ok();
}

static vg_status call(vg_client *client, const vg_case *step, answer *got) {
    PbPresentation **shown = vg_arena_array(client->arena, PbPresentation *, step->n_files + 1);
    for (size_t i = 0; i < step->n_files; i++)
        VG_TRY(vg_presentation_of_file(client, step->files[i], &shown[i]));
    return (step->call == VG_CASE_ENROL    ? enrol
            : step->call == VG_CASE_VERIFY ? verify
                                           : identify)(client, step, shown, got);
}

static bool is_expected(const vg_case *step, answer got) {
    if (!got.decision)
        return got.retry && !strcmp(step->outcome, "retry");
    if (!got.decision->accepted)
        return !strcmp(step->outcome, "reject") && (!step->reason || step->reason == got.decision->reason);
    g_autofree char *subject = g_utf8_normalize(step->subject, -1, G_NORMALIZE_NFC);
    return !strcmp(step->outcome, "accept") && (!*subject || !strcmp(subject, got.decision->subject));
}

static const char *expectation(vg_arena *arena, const vg_case *step) {
    const char *detail = step->reason ? vg_enum_words(arena, &PbReason_type, step->reason)
                         : !strcmp(step->outcome, "accept") ? step->subject
                                                            : "";
    return vg_arena_printf(arena, "%s%s%s", step->outcome, *detail ? ": " : "", detail);
}

static void add_attribute(GString *xml, vg_arena *arena, const char *name, const char *value) {
    g_string_append_printf(xml, " %s=\"", name);
    vg_markup_append(xml, vg_shown(arena, value));
    g_string_append_c(xml, '"');
}

static void add_case(tally *results, vg_arena *arena, const vg_case *step, verdict outcome,
                     const char *detail, double seconds) {
    GString *xml = results->junit;
    results->counts[outcome]++;
    g_string_append(xml, "  <testcase");
    add_attribute(xml, arena, "classname", results->scenario->name);
    add_attribute(xml, arena, "name", step->name);
    g_string_append_printf(xml, " time=\"%.3f\">", seconds);
    if (outcome != PASSED) {
        g_string_append(xml, outcome == FAILED ? "<failure" : "<error");
        add_attribute(xml, arena, "message", detail);
        g_string_append(xml, "/>");
    }
    g_string_append(xml, "</testcase>\n");
}

/* Each case has an arena of its own, so that a long scenario does not hold all of its images. */
static void run_case(vg_client *client, const vg_case *step, tally *results) {
    static const char *const words[] = {"passed", "failed", "error"};
    g_autoptr(vg_arena) arena = vg_arena_new();
    vg_arena *lasting = client->arena;
    client->arena = arena;
    int64_t start = g_get_monotonic_time();
    answer got = {0};
    vg_status status = call(client, step, &got);
    client->arena = lasting;
    verdict outcome = status.code != VG_OK ? BROKEN : is_expected(step, got) ? PASSED : FAILED;
    const char *detail = outcome == BROKEN ? status.message : vg_outcome_text(arena, got.decision, got.retry);
    if (outcome == FAILED)
        detail = vg_arena_printf(arena, "expected %s; got %s", expectation(arena, step), detail);
    add_case(results, arena, step, outcome, detail,
             (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
    const char *name = vg_shown(arena, step->name), *shown = vg_shown(arena, detail);
    vg_cli_print(client->cli,
                 json_pack("{ss ss ss}", "name", name, "result", words[outcome], "detail", shown),
                 "%-6s  %s: %s", words[outcome], name, shown);
}

static vg_status write_junit(vg_arena *arena, const tally *results, const char *path) {
    g_autoptr(GString) xml = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite");
    add_attribute(xml, arena, "name", results->scenario->name);
    g_string_append_printf(xml, " tests=\"%zu\" failures=\"%d\" errors=\"%d\">\n%s</testsuite>\n",
                           results->scenario->n_cases, results->counts[FAILED], results->counts[BROKEN],
                           results->junit->str);
    return vg_file_write(path, vg_span_of_text(xml->str), 0666);
}

static vg_status replay(vg_cli *cli) {
    char *junit = NULL;
    const GOptionEntry options[] = {
        {"junit", 0, 0, G_OPTION_ARG_FILENAME, &junit, "Also write the results as JUnit XML", "FILE"}, {0}};
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 1, 1));
    if (*client.request_key)
        return vg_cli_misuse(cli, "a scenario is many requests, and takes no --request-key");
    VG_TRY(vg_output_check(junit));
    vg_scenario scenario;
    VG_TRY(vg_scenario_read(client.arena, cli->words[0], &scenario));
    g_autoptr(GString) cases = g_string_new(NULL);
    tally results = {&scenario, cases};
    for (size_t i = 0; i < scenario.n_cases; i++)
        run_case(&client, scenario.cases[i], &results);
    fprintf(stderr, "%d passed, %d failed, %d without an answer\n", results.counts[PASSED],
            results.counts[FAILED], results.counts[BROKEN]);
    cli->exit = results.counts[BROKEN]   ? VG_EXIT_FAULT
                : results.counts[FAILED] ? VG_EXIT_REJECTED
                                         : VG_EXIT_DONE;
    return junit ? write_junit(client.arena, &results, junit) : vg_ok();
}

const vg_command vg_commands_replay[] = {
    {"replay", "SCENARIO [--junit FILE]", "Play recordings through a running site, and check each decision",
     replay},
    {0},
};
