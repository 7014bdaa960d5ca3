/* `veingate demo`: the whole system at work, on synthetic hands. */
#include "cli/sandbox/sandbox.h"
#include "cli/shell/process.h"
#include "cli/site/decisions.h"
#include "common/base/file.h"
#include "common/image/codec.h"
#include "services/capture/synthetic_hand.h"

#include <stdio.h>

enum {
    PEOPLE = 3,
    TRAINING_PEOPLE = 20,
    CAPTURES_EACH = 2,
    FIRST_TRAINING_PERSON = 1000
};

static const char DEVICES[] = "[device hand-1]\ndriver = simulator\npeople = 1\n"
                              "[device hand-2]\ndriver = simulator\npeople = 2\n"
                              "[device hand-3]\ndriver = simulator\npeople = 3\n"
                              "[device stranger]\ndriver = simulator\npeople = 4\n"
                              "[device print]\ndriver = simulator\npeople = 1\npresent = laser\n";

static vg_status draw_training_hand(void *folder, size_t index) {
    size_t person = FIRST_TRAINING_PERSON + index / CAPTURES_EACH;
    g_auto(vg_image) frame = vg_hand_draw(&(vg_hand_scene){person, index});
    g_autoptr(GBytes) png = vg_image_to_png(vg_image_view(&frame));
    g_autofree char *own = g_strdup_printf("%s/%zu", (const char *)folder, person),
                    *path = g_strdup_printf("%s/%zu.png", own, index);
    VG_TRY(vg_folder_make(own, 0700));
    return vg_file_write(path, vg_span_of_bytes(png), 0600);
}

typedef struct {
    vg_client *client;
    const char *title;
    PbReason expected;
    gint64 started;
} scene;

static scene begin_scene(vg_client *client, const char *title, PbReason expected) {
    return (scene){client, title, expected, g_get_monotonic_time()};
}

/* `text` replaces the usual wording of an accept, unless it is NULL. */
static vg_status end_scene(scene shown, const char *text, const PbDecision *decision, const PbRetry *retry) {
    double milliseconds = (double)(g_get_monotonic_time() - shown.started) / 1000;
    json_t *result = vg_outcome_json(decision, retry);
    json_object_set_new(result, "step", json_string(shown.title));
    json_object_set_new(result, "ms", json_real(milliseconds));
    if (!text || !decision || !decision->accepted)
        text = vg_outcome_text(shown.client->arena, decision, retry);
    vg_cli_print(shown.client->cli, result, "%-42s %6.1f ms  %s", shown.title, milliseconds, text);
    if (!decision || decision->reason != shown.expected)
        return vg_fail(VG_INTERNAL, "that is not what should have happened");
    return vg_check_interruption();
}

static vg_status enrol(vg_client *client, int person) {
    PbEnrolRequest *ask = vg_new(client->arena, PbEnrolRequest);
    ask->subject = vg_arena_printf(client->arena, "person-%d", person);
    ask->device = vg_arena_printf(client->arena, "hand-%d", person);
    scene shown =
        begin_scene(client, vg_arena_printf(client->arena, "Enrol %s from three captures", ask->subject),
                    PB_REASON_UNSPECIFIED);
    PbEnrolResponse *answer;
    VG_TRY(vg_client_call(client, &PbSubjectService_type, ask, &answer));
    return end_scene(shown, "enrolled", VG_ANSWER_OF(PbEnrolResponse, answer));
}

static vg_status verify(vg_client *client, const char *title, char *device, PbReason expected) {
    PbVerifyRequest *ask = vg_new(client->arena, PbVerifyRequest);
    ask->claim_case = PbVerifyRequest_case(CLAIM_SUBJECT);
    ask->subject = "person-1";
    ask->device = device;
    scene shown = begin_scene(client, title, expected);
    PbVerifyResponse *answer;
    VG_TRY(vg_client_call(client, &PbAccessService_type, ask, &answer));
    return end_scene(shown, NULL, VG_ANSWER_OF(PbVerifyResponse, answer));
}

static vg_status identify(vg_client *client) {
    PbIdentifyRequest *ask = vg_new(client->arena, PbIdentifyRequest);
    ask->device = "hand-2";
    scene shown = begin_scene(client, "Identify person-2's hand, with no claim", PB_REASON_UNSPECIFIED);
    PbIdentifyResponse *answer;
    VG_TRY(vg_client_call(client, &PbAccessService_type, ask, &answer));
    return end_scene(shown, NULL, VG_ANSWER_OF(PbIdentifyResponse, answer));
}

static vg_status demo(vg_cli *cli) {
    VG_TRY(vg_cli_parse(cli, NULL, 0, 0));
    g_auto(vg_sandbox) sandbox = {0};
    VG_TRY(vg_sandbox_create(&sandbox));
    fputs("Training a liveness model on synthetic hands and simulated attacks, then starting six services.\n",
          stderr);
    g_autofree char *hands = g_build_filename(sandbox.folder, "hands", NULL);
    VG_TRY(vg_parallel_for((size_t)TRAINING_PEOPLE * CAPTURES_EACH, draw_training_hand, hands, NULL, NULL));
    VG_TRY(vg_sandbox_start(&sandbox, cli, hands, "quick", DEVICES));
    fputs("\nEvery hand and print below is simulated; each time includes the simulated camera's.\n", stderr);
    vg_client *client = &sandbox.client;
    for (int person = 1; person <= PEOPLE; person++)
        VG_TRY(enrol(client, person));
    VG_TRY(verify(client, "Verify person-1 with their own hand", "hand-1", PB_REASON_UNSPECIFIED));
    VG_TRY(verify(client, "Verify person-1 with a stranger's hand", "stranger", PB_REASON_NO_MATCH));
    VG_TRY(verify(client, "Verify person-1 with a print of their hand", "print", PB_REASON_SPOOF));
    return identify(client);
}

const vg_command vg_commands_demo[] = {
    {"demo", "", "Start a temporary site, and show it deciding on synthetic hands", demo},
    {0},
};
