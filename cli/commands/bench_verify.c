/* `veingate bench verify`: an image file in, through the running services, to a decision with a durable
 * event. */
#include "cli/palm_set/palm_set.h"
#include "cli/report/scores.h"
#include "cli/sandbox/sandbox.h"
#include "cli/sandbox/stopwatch.h"
#include "cli/shell/process.h"
#include "cli/site/decisions.h"
#include "common/image/codec.h"
#include "common/message/convert.h"

#include <stdatomic.h>

typedef struct {
    GArray *calls; /* of vg_exchange, one for each probe */
    size_t total;
    double per_second; /* 0 sends each call as soon as a caller is free */
    gint64 started;
    atomic_size_t next, accepted;
    double *milliseconds;
} load;

static vg_status enrol_palms(vg_client *client, const vg_palm_set *set, bool *enrolled) {
    PbEnrolRequest **requests = vg_arena_array(client->arena, PbEnrolRequest *, set->names->len);
    for (guint palm = 0; palm < set->names->len; palm++) {
        requests[palm] = vg_new(client->arena, PbEnrolRequest);
        requests[palm]->subject = vg_arena_printf(client->arena, "%u", palm);
    }
    for (guint i = 0; i < set->images->len && vg_palm_set_image(set, i)->enrol; i++) {
        PbPresentation *sample;
        VG_TRY(vg_presentation_of_file(client, vg_palm_set_image(set, i)->path, &sample));
        vg_append(client->arena, requests[vg_palm_set_image(set, i)->palm], presentations, sample);
    }
    for (guint palm = 0; palm < set->names->len; palm++) {
        PbEnrolResponse *answer = NULL;
        if (requests[palm]->n_presentations)
            VG_TRY(vg_client_call(client, &PbSubjectService_type, requests[palm], &answer));
        enrolled[palm] = answer && answer->palm;
        vg_progress_report(vg_cli_progress(), "enrolling", palm + 1, set->names->len);
        VG_TRY(vg_check_interruption());
    }
    return vg_ok();
}

static vg_status decode_in_place(vg_arena *arena, PbFrame *frame) {
    vg_image pixels;
    VG_TRY(vg_image_decode(frame->file.data, frame->file.len, &pixels));
    frame->image_case = PbFrame_case(IMAGE_RAW);
    frame->raw = vg_raw_image_new(arena, pixels);
    return vg_ok();
}

static vg_status prepare_calls(vg_client *client, const vg_palm_set *set, bool raw, GArray *calls) {
    bool *enrolled = vg_arena_array(client->arena, bool, set->names->len);
    VG_TRY(enrol_palms(client, set, enrolled));
    for (guint i = 0; i < set->images->len; i++) {
        const vg_set_image *image = vg_palm_set_image(set, i);
        if (image->enrol || !enrolled[image->palm])
            continue;
        PbVerifyRequest *ask = vg_new(client->arena, PbVerifyRequest);
        ask->claim_case = PbVerifyRequest_case(CLAIM_SUBJECT);
        ask->subject = vg_arena_printf(client->arena, "%u", image->palm);
        VG_TRY(vg_presentation_of_file(client, image->path, &ask->presentation));
        if (raw)
            VG_TRY(decode_in_place(client->arena, ask->presentation->frames[0]));
        vg_exchange call;
        VG_TRY(vg_client_prepare(client, &PbAccessService_type, ask, &call));
        /* This warms the services up, and leaves out a probe that would be timed only as far as its retry. */
        PbVerifyResponse *answer;
        VG_TRY(vg_exchange_one(client->arena, NULL, call, &answer));
        if (answer->answer_case == PbVerifyResponse_case(ANSWER_DECISION))
            g_array_append_val(calls, call);
    }
    return calls->len
               ? vg_ok()
               : vg_fail(VG_INVALID_ARGUMENT,
                         "no probe of an enrolled palm got a decision: the set must be of whole hands");
}

/* At a fixed rate a call is timed from when it was due, so a stall counts against every call behind it. */
static vg_status make_calls(load *run) {
    for (size_t i; (i = run->next++) < run->total;) {
        gint64 now = g_get_monotonic_time(),
               due = run->per_second > 0 ? run->started + (gint64)(1e6 * (double)i / run->per_second) : now;
        if (due > now)
            g_usleep((gulong)(due - now));
        g_autoptr(vg_arena) arena = vg_arena_new();
        PbVerifyResponse *answer;
        VG_TRY(vg_exchange_one(arena, NULL, g_array_index(run->calls, vg_exchange, i % run->calls->len),
                               &answer));
        run->milliseconds[i] = (double)(g_get_monotonic_time() - due) / 1000;
        run->accepted +=
            answer->answer_case == PbVerifyResponse_case(ANSWER_DECISION) && answer->decision->accepted;
        VG_TRY(vg_check_interruption());
    }
    return vg_ok();
}

static void *caller_thread(void *run) {
    vg_status status = make_calls(run);
    return g_memdup2(&status, sizeof status);
}

static vg_status run_load(load *run, int callers) {
    g_autofree GThread **threads = g_new(GThread *, callers);
    run->started = g_get_monotonic_time();
    for (int i = 0; i < callers; i++)
        threads[i] = g_thread_new("caller", caller_thread, run);
    vg_status status = vg_ok();
    for (int i = 0; i < callers; i++) {
        g_autofree vg_status *own = g_thread_join(threads[i]);
        status = status.code ? status : *own;
    }
    return status;
}

/* The commit's share is what the smallest write takes more than the smallest read. */
static vg_status time_commit(vg_client *client, const PbVerifyRequest *sample, double *milliseconds) {
    PbClearLockoutRequest *write = vg_new(client->arena, PbClearLockoutRequest);
    write->subject = sample->subject;
    double writing, reading;
    VG_TRY(vg_time_call(client, &PbSubjectService_type, write, VG_OK, &writing));
    VG_TRY(vg_time_call(client, &PbEventService_type, vg_new(client->arena, PbExportCheckpointRequest), VG_OK,
                        &reading));
    *milliseconds = writing - reading;
    return vg_ok();
}

/* The same pixels with no height travel as far as preprocess, which refuses them unread. */
static vg_status time_transport(vg_client *client, PbVerifyRequest *sample, double *milliseconds) {
    sample->presentation->frames[0]->raw->height = 0;
    return vg_time_call(client, &PbAccessService_type, sample, VG_INVALID_ARGUMENT, milliseconds);
}

static vg_status print_times(vg_client *client, load *run, int callers, bool raw) {
    double rate = 1e6 * (double)run->total / (double)(g_get_monotonic_time() - run->started);
    vg_scores sorted = vg_scores_sorted(run->milliseconds, run->total);
    double median = vg_scores_percentile(sorted, 50), tail = vg_scores_percentile(sorted, 99), commit,
           transport;
    PbVerifyRequest *sample = (PbVerifyRequest *)g_array_index(run->calls, vg_exchange, 0).request;
    VG_TRY(time_commit(client, sample, &commit));
    if (raw)
        VG_TRY(time_transport(client, sample, &transport));
    vg_cli_print(client->cli,
                 json_pack("{sf sf sf sf so* sI sI si}", "p50_ms", median, "p99_ms", tail, "per_second", rate,
                           "commit_ms", commit, "transport_ms", raw ? json_real(transport) : NULL, "calls",
                           (json_int_t)run->total, "accepted", (json_int_t)run->accepted, "callers", callers),
                 "%zu verifications (%zu accepted), %d at a time: median %.2f ms, p99 %.2f ms, %.0f a "
                 "second\nA commit takes %.2f ms.%s",
                 run->total, (size_t)run->accepted, callers, median, tail, rate, commit,
                 raw ? vg_arena_printf(client->arena, " Moving a frame takes %.2f ms.", transport) : "");
    return vg_ok();
}

static vg_status bench_verify(vg_cli *cli) {
    char *preset = NULL;
    int total = 1000, callers = 1;
    double rate = 0;
    gboolean raw = false;
    const GOptionEntry options[] = {
        {"preset", 0, 0, G_OPTION_ARG_STRING, &preset,
         "Of the liveness model, trained on the enrolment images", "default|quick|paper"},
        {"calls", 0, 0, G_OPTION_ARG_INT, &total, "How many verifications to time (1000)", "N"},
        {"callers", 0, 0, G_OPTION_ARG_INT, &callers, "How many may be under way at once (1)", "N"},
        {"rate", 0, 0, G_OPTION_ARG_DOUBLE, &rate, "Send this many a second, whatever the answers take", "N"},
        {"raw", 0, 0, G_OPTION_ARG_NONE, &raw, "Send raw pixels, as a camera does, instead of the files",
         NULL},
        {0},
    };
    VG_TRY(vg_cli_parse(cli, options, 1, 1));
    if (total < 1 || total > 10000000 || callers < 1 || callers > 128 || !(rate >= 0))
        return vg_cli_misuse(
            cli, "--calls is from 1 to 10,000,000, --callers from 1 to 128, and --rate is not negative");
    g_auto(vg_palm_set) set = {0};
    VG_TRY(vg_palm_set_list(cli->words[0], NULL, &set));
    g_auto(vg_sandbox) sandbox = {0};
    VG_TRY(vg_sandbox_create(&sandbox));
    g_autofree char *enrol = g_build_filename(cli->words[0], "enrol", NULL);
    VG_TRY(vg_sandbox_start(&sandbox, cli, g_file_test(enrol, G_FILE_TEST_IS_DIR) ? enrol : cli->words[0],
                            preset, NULL));
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(vg_exchange));
    VG_TRY(prepare_calls(&sandbox.client, &set, raw, calls));
    load run = {calls, (size_t)total, rate,
                .milliseconds = vg_arena_array(sandbox.client.arena, double, total)};
    VG_TRY(VG_WAITING("Timing", run_load(&run, callers)));
    return print_times(&sandbox.client, &run, callers, raw);
}

const vg_command vg_commands_bench_verify[] = {
    {"bench verify", "SET", "Time whole verifications through a temporary site's services", bench_verify},
    {0},
};
