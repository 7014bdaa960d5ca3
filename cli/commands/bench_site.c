/* `veingate bench site`: everything that an administrator waits for, on a site of a given size. */
#include "cli/sandbox/crowd.h"
#include "cli/sandbox/sandbox.h"
#include "cli/sandbox/stopwatch.h"
#include "cli/shell/process.h"
#include "common/message/convert.h"
#include "services/capture/synthetic_hand.h"

typedef struct {
    vg_client *client;
    size_t count;
    json_t *times;
} bench;

static vg_status note(const bench *run, const char *name, double milliseconds) {
    json_object_set_new(run->times, name, json_real(milliseconds));
    return vg_check_interruption();
}

static vg_status time_often(const bench *run, const char *name, const ProtobufCServiceDescriptor *service,
                            void *request) {
    double milliseconds;
    VG_TRY(vg_time_call(run->client, service, request, VG_OK, &milliseconds));
    return note(run, name, milliseconds);
}

static vg_status discard(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const void *response) {
    return vg_check_interruption();
}

static vg_status time_once(const bench *run, const char *name, const ProtobufCServiceDescriptor *service,
                           void *request) {
    gint64 started = g_get_monotonic_time();
    VG_TRY(VG_WAITING("Timing", vg_client_stream(run->client, service, request, discard, NULL)));
    return note(run, name, vg_milliseconds_since(started));
}

static PbPresentation *drawn_hand(vg_arena *arena, uint64_t capture) {
    PbFrame *frame = vg_new(arena, PbFrame);
    frame->image_case = PbFrame_case(IMAGE_RAW);
    frame->raw = vg_raw_image_new(arena, vg_hand_draw(&(vg_hand_scene){1, capture}));
    PbPresentation *presentation = vg_new(arena, PbPresentation);
    vg_append(arena, presentation, frames, frame);
    return presentation;
}

static vg_status time_decisions(const bench *run) {
    vg_arena *arena = run->client->arena;
    PbEnrolRequest *enrol = vg_new(arena, PbEnrolRequest);
    enrol->subject = "probe";
    enrol->replace = true;
    for (uint64_t capture = 1; capture <= 3; capture++)
        vg_append(arena, enrol, presentations, drawn_hand(arena, capture));
    VG_TRY(time_often(run, "enrol_ms", &PbSubjectService_type, enrol));

    PbIdentifyRequest *identify = vg_new(arena, PbIdentifyRequest);
    identify->presentation = drawn_hand(arena, 0);
    PbIdentifyResponse *answer;
    VG_TRY(vg_client_call(run->client, &PbAccessService_type, identify, &answer));
    if (answer->answer_case != PbIdentifyResponse_case(ANSWER_DECISION) || !answer->decision->accepted)
        return vg_fail(VG_INTERNAL, "the enrolled palm was not found among the others");
    VG_TRY(time_often(run, "identify_ms", &PbAccessService_type, identify));
    PbVerifyRequest *verify = vg_new(arena, PbVerifyRequest);
    verify->claim_case = PbVerifyRequest_case(CLAIM_SUBJECT);
    verify->subject = enrol->subject;
    verify->presentation = identify->presentation;
    return time_often(run, "verify_ms", &PbAccessService_type, verify);
}

static vg_status time_listings(const bench *run) {
    vg_arena *arena = run->client->arena;
    PbListSubjectsRequest *list = vg_new(arena, PbListSubjectsRequest);
    VG_TRY(time_often(run, "list_100_subjects_ms", &PbSubjectService_type, list));
    list->group = "group-3";
    VG_TRY(time_often(run, "list_100_of_a_group_ms", &PbSubjectService_type, list));
    PbListEventsRequest *events = vg_new(arena, PbListEventsRequest);
    VG_TRY(time_often(run, "list_100_events_ms", &PbEventService_type, events));
    events->filter = vg_new(arena, PbEventFilter);
    events->filter->subject = vg_arena_printf(arena, "filler-%zu", run->count / 2);
    return time_often(run, "events_of_a_subject_ms", &PbEventService_type, events);
}

static vg_status time_upgrade(const bench *run, GBytes *model) {
    vg_client *client = run->client;
    PbUpgradeModelRequest *upgrade = vg_new(client->arena, PbUpgradeModelRequest);
    upgrade->model_file = vg_field_of_span(vg_span_of_bytes(model));
    gint64 started = g_get_monotonic_time();
    VG_TRY(vg_client_call(client, &PbMaintenanceService_type, upgrade, NULL));
    PbGetStatusResponse *status;
    do {
        g_usleep(G_USEC_PER_SEC / 10);
        VG_TRY(vg_client_call(client, &PbMaintenanceService_type, vg_new(client->arena, PbGetStatusRequest),
                              &status));
        VG_TRY(vg_check_interruption());
    } while (status->stage);
    return *status->failure ? vg_fail(VG_INTERNAL, "%s", status->failure)
                            : note(run, "model_upgrade_ms", vg_milliseconds_since(started));
}

static vg_status time_bulk_jobs(const bench *run) {
    vg_arena *arena = run->client->arena;
    VG_TRY(time_once(run, "export_ms", &PbSubjectService_type, vg_new(arena, PbExportSubjectsRequest)));
    VG_TRY(time_once(run, "log_verify_ms", &PbEventService_type, vg_new(arena, PbVerifyLogRequest)));
    g_autoptr(GString) csv = g_string_new("name,groups,badges\n");
    for (size_t i = 0; i < 1000; i++)
        g_string_append_printf(csv, "imported-%zu,staff,1:%zu\n", i, i);
    PbImportSubjectsRequest *import = vg_new(arena, PbImportSubjectsRequest);
    import->csv = vg_field_of_span(vg_span_of_text(csv->str));
    VG_TRY(time_once(run, "import_1000_ms", &PbSubjectService_type, import));
    PbEraseRequest *erase = vg_new(arena, PbEraseRequest);
    erase->subject = "filler-0";
    return time_once(run, "erase_ms", &PbSubjectService_type, erase);
}

static vg_status bench_site(vg_cli *cli) {
    char *store = NULL;
    gboolean crops = true;
    const GOptionEntry options[] = {
        {"store", 0, 0, G_OPTION_ARG_STRING, &store,
         "An empty PostgreSQL database to fill, in place of SQLite", "URL"},
        {"no-crops", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &crops,
         "Store no crops (150 KB a subject), and time no backup or upgrade", NULL},
        {0},
    };
    VG_TRY(vg_cli_parse(cli, options, 1, 1));
    guint64 count;
    if (!g_ascii_string_to_unsigned(cli->words[0], 10, 1, 10000000, &count, NULL))
        return vg_cli_misuse(cli, "COUNT is a number of subjects, from 1 to 10,000,000");
    g_auto(vg_sandbox) sandbox = {0};
    VG_TRY(vg_sandbox_create(&sandbox));
    VG_TRY(vg_sandbox_found(&sandbox, cli, (vg_folder_options){.store = store}, "off"));
    g_autoptr(GBytes) other_model = NULL;
    VG_TRY(vg_crowd_fill(sandbox.client.config, count, crops, vg_cli_progress(), &other_model));

    json_auto_t *times = json_object();
    bench run = {&sandbox.client, count, times};
    gint64 started = g_get_monotonic_time();
    VG_TRY(vg_supervisor_start(&sandbox.services, sandbox.client.config->path));
    VG_TRY(note(&run, "start_up_ms", vg_milliseconds_since(started)));
    VG_TRY(time_decisions(&run));
    VG_TRY(time_listings(&run));
    VG_TRY(time_bulk_jobs(&run));
    if (crops) {
        VG_TRY(time_once(&run, "backup_ms", &PbMaintenanceService_type,
                         vg_new(sandbox.client.arena, PbBackupRequest)));
        VG_TRY(time_upgrade(&run, other_model));
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "With %" G_GUINT64_FORMAT " simulated subjects, and liveness off:", count);
    for (void *each = json_object_iter(times); each; each = json_object_iter_next(times, each))
        g_string_append_printf(text, "\n  %-26s %10.2f", json_object_iter_key(each),
                               json_real_value(json_object_iter_value(each)));
    vg_cli_print(cli, json_incref(times), "%s", text->str);
    return vg_ok();
}

const vg_command vg_commands_bench_site[] = {
    {"bench site", "COUNT",
     "Time start-up, enrolment, listings, import, backup and a model upgrade at that size", bench_site},
    {0},
};
