/* `veingate enrol`, `verify`, `identify` and `check liveness`. */
#include "cli/site/decisions.h"
#include "cli/site/guidance.h"
#include "common/message/json.h"
#include "services/coordinator/sheet/values.h"

typedef struct {
    char *device, *door, *sensor;
    int wait;
} source;

#define SOURCE_OPTIONS(from)                                                                                 \
    {"device", 0, 0, G_OPTION_ARG_STRING, &(from).device, "Capture from this camera, in place of files",     \
     "NAME"},                                                                                                \
    {                                                                                                        \
        "sensor", 0, 0, G_OPTION_ARG_STRING, &(from).sensor, "The sensor profile of the files (default)",    \
            "NAME"                                                                                           \
    }
#define WAIT_OPTION(from)                                                                                    \
    {                                                                                                        \
        "wait", 0, 0, G_OPTION_ARG_INT, &(from).wait, "How long to wait for a good hand at a camera (20)",   \
            "SECONDS"                                                                                        \
    }
#define DOOR_OPTION(from)                                                                                    \
    { "door", 0, 0, G_OPTION_ARG_STRING, &(from).door, "Decide for this door", "NAME" }

/* Verify, Identify and CheckLiveness name their source alike. */
#define SET_SOURCE(request, from)                                                                            \
    ((request)->device = vg_or_empty((from).device), (request)->door = vg_or_empty((from).door),             \
     (request)->sensor = vg_or_empty((from).sensor))

/* The site knows a faulty image only as "sample N", or as the only one. */
static vg_status name_the_file(vg_status status, char *const *files, int count) {
    if (status.code != VG_INVALID_ARGUMENT || !strstr(status.message, "image"))
        return status;
    for (int i = 0; i < count; i++) {
        g_autofree char *sample = g_strdup_printf("sample %d: ", i + 1);
        if (count == 1 || g_str_has_prefix(status.message, sample))
            return vg_fail(status.code, "%s: %s", files[i],
                           status.message + (count == 1 ? 0 : strlen(sample)));
    }
    return status;
}

/* `file` may be NULL. */
static vg_status ask_about(vg_client *client, char *file, PbPresentation **presentation, void *request,
                           void *response) {
    if (file)
        VG_TRY(vg_presentation_of_file(client, file, presentation));
    return name_the_file(vg_client_call(client, &PbAccessService_type, request, response), &file,
                         file != NULL);
}

static void report(vg_client *client, const PbDecision *decision, const PbRetry *retry) {
    client->cli->exit = vg_outcome_exit(decision, retry);
    vg_cli_print(client->cli, vg_outcome_json(decision, retry), "%s",
                 vg_outcome_text(client->arena, decision, retry));
}

static vg_status verify(vg_cli *cli) {
    source from = {0};
    char *badge = NULL;
    const GOptionEntry options[] = {
        SOURCE_OPTIONS(from),
        DOOR_OPTION(from),
        WAIT_OPTION(from),
        {"badge", 0, 0, G_OPTION_ARG_STRING, &badge, "Claim by this badge, in place of SUBJECT",
         "[FORMAT:][FACILITY:]NUMBER"},
        {0},
    };
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 0, 2));
    int claims = badge ? 0 : 1;
    if (cli->count < claims || cli->count > claims + 1)
        return vg_cli_misuse(cli, "give either a subject or a badge");
    PbVerifyRequest *ask = vg_new(client.arena, PbVerifyRequest);
    SET_SOURCE(ask, from);
    ask->claim_case = badge ? PbVerifyRequest_case(CLAIM_BADGE) : PbVerifyRequest_case(CLAIM_SUBJECT);
    if (badge)
        VG_TRY(vg_parse_badge(client.arena, badge, &ask->badge));
    else
        ask->subject = cli->words[0];
    PbVerifyResponse *answer;
    VG_TRY(cli->count > claims ? ask_about(&client, cli->words[claims], &ask->presentation, ask, &answer)
                               : vg_call_guided(&client, &PbAccessService_type, &PbGuideVerifyRequest_type,
                                                ask, from.wait, &answer));
    report(&client, VG_ANSWER_OF(PbVerifyResponse, answer));
    return vg_ok();
}

static vg_status identify(vg_cli *cli) {
    source from = {0};
    gboolean follow = false;
    const GOptionEntry options[] = {
        SOURCE_OPTIONS(from),
        DOOR_OPTION(from),
        WAIT_OPTION(from),
        {"follow", 0, 0, G_OPTION_ARG_NONE, &follow,
         "Decide on every hand that comes to the camera, until stopped", NULL},
        {0},
    };
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 0, 1));
    PbIdentifyRequest *ask = vg_new(client.arena, PbIdentifyRequest);
    SET_SOURCE(ask, from);
    if (follow)
        return cli->count ? vg_cli_misuse(cli, "--follow watches a camera, and takes no file")
                          : vg_follow_device(&client, ask);
    PbIdentifyResponse *answer;
    VG_TRY(cli->count ? ask_about(&client, cli->words[0], &ask->presentation, ask, &answer)
                      : vg_call_guided(&client, &PbAccessService_type, &PbGuideIdentifyRequest_type, ask,
                                       from.wait, &answer));
    report(&client, VG_ANSWER_OF(PbIdentifyResponse, answer));
    return vg_ok();
}

static vg_status check_liveness(vg_cli *cli) {
    source from = {0};
    const GOptionEntry options[] = {SOURCE_OPTIONS(from), DOOR_OPTION(from), {0}};
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 0, 1));
    PbCheckLivenessRequest *ask = vg_new(client.arena, PbCheckLivenessRequest);
    SET_SOURCE(ask, from);
    PbCheckLivenessResponse *answer;
    VG_TRY(ask_about(&client, cli->count ? cli->words[0] : NULL, &ask->presentation, ask, &answer));
    if (answer->answer_case != PbCheckLivenessResponse_case(ANSWER_CHECK)) {
        report(&client, NULL, answer->retry);
        return vg_ok();
    }
    const PbLivenessCheck *check = answer->check;
    cli->exit = check->live ? VG_EXIT_DONE : VG_EXIT_REJECTED;
    vg_cli_print(cli, vg_message_json(check), "%s%s", check->live ? "live" : "spoof",
                 check->checks->simulated_attacks ? " (by a model that learned from simulated attacks)" : "");
    return vg_ok();
}

static void report_enrolment(vg_client *client, const PbEnrolResponse *answer, const PbDecision *decision,
                             const PbRetry *retry) {
    vg_cli *cli = client->cli;
    json_t *result = vg_outcome_json(decision, retry);
    const char *text = vg_outcome_text(client->arena, decision, retry);
    if (retry && retry->presentation + 1 < (uint32_t)cli->count) {
        const char *file = vg_shown(client->arena, cli->words[retry->presentation + 1]);
        json_object_set_new(result, "file", json_string(file));
        text = vg_arena_printf(client->arena, "%s (%s); nothing was enrolled", text, file);
    }
    if (decision && answer->palm) {
        json_object_set_new(result, "palm", vg_message_json(answer->palm));
        text = vg_arena_printf(client->arena, "enrolled: %s, %s hand, %s",
                               vg_shown(client->arena, decision->subject),
                               vg_enum_name(client->arena, &PbHand_type, answer->palm->hand),
                               vg_counted(client->arena, answer->palm->n_samples, "sample"));
    }
    cli->exit = vg_outcome_exit(decision, retry);
    vg_cli_print(cli, result, "%s", text);
}

static vg_status enrol(vg_cli *cli) {
    source from = {0};
    char *hand = NULL;
    int samples = 0;
    gboolean replace = false, allow_duplicate = false;
    const GOptionEntry options[] = {
        SOURCE_OPTIONS(from),
        WAIT_OPTION(from),
        {"samples", 0, 0, G_OPTION_ARG_INT, &samples, "How many to take from the camera (3)", "N"},
        {"hand", 0, 0, G_OPTION_ARG_STRING, &hand, "Which hand, if not as the images show", "left|right"},
        {"replace", 0, 0, G_OPTION_ARG_NONE, &replace, "Replace that hand's samples instead of adding", NULL},
        {"allow-duplicate", 0, 0, G_OPTION_ARG_NONE, &allow_duplicate, "Even if someone else has this palm",
         NULL},
        {0},
    };
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 1, G_MAXINT));
    PbEnrolRequest *ask = vg_new(client.arena, PbEnrolRequest);
    ask->subject = cli->words[0];
    ask->device = vg_or_empty(from.device);
    ask->sensor = vg_or_empty(from.sensor);
    ask->sample_count = (uint32_t)samples;
    ask->replace = replace;
    ask->allow_duplicate = allow_duplicate;
    VG_TRY(vg_client_choice(&client, &PbHand_type, hand, &ask->hand));
    for (int i = 1; i < cli->count; i++) {
        PbPresentation *presentation;
        VG_TRY(vg_presentation_of_file(&client, cli->words[i], &presentation));
        vg_append(client.arena, ask, presentations, presentation);
    }
    PbEnrolResponse *answer;
    VG_TRY(cli->count > 1 ? name_the_file(vg_client_call(&client, &PbSubjectService_type, ask, &answer),
                                          cli->words + 1, cli->count - 1)
                          : vg_call_guided(&client, &PbSubjectService_type, &PbGuideEnrolRequest_type, ask,
                                           from.wait, &answer));
    report_enrolment(&client, answer, VG_ANSWER_OF(PbEnrolResponse, answer));
    return vg_ok();
}

const vg_command vg_commands_decide[] = {
    {"enrol", "SUBJECT FILE... | --device NAME", "Store samples of one hand, making the subject if it is new",
     enrol},
    {"verify", "(SUBJECT | --badge BADGE) (FILE | --device NAME)", "Is this the subject's live palm?",
     verify},
    {"identify", "FILE | --device NAME [--follow]", "Whose live palm is this?", identify},
    {"check liveness", "FILE | --device NAME", "Is this palm or finger alive?", check_liveness},
    {0},
};
