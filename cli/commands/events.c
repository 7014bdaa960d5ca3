/* `veingate events`, `log verify` and `log checkpoint`. */
#include "cli/site/decisions.h"
#include "common/message/json.h"
#include "services/coordinator/sheet/values.h"
#include "services/coordinator/state/calendar.h"

#include <stdio.h>

typedef struct {
    const vg_cli *cli;
    GString *cursor; /* the id of the last event shown */
} reader;

static vg_status print_event(reader *state, const PbEvent *event) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s %s %s by %s", event->id, vg_timestamp_text(arena, event->time),
                    vg_enum_words(arena, &PbEventKind_type, event->kind), event->caller);
    if (*event->subject_id)
        g_string_append_printf(text, ", subject %s", *event->subject ? event->subject : event->subject_id);
    if (*event->door)
        g_string_append_printf(text, ", door %s", event->door);
    if (event->checks)
        g_string_append_printf(
            text, ": %s", event->accepted ? "accept" : vg_enum_words(arena, &PbReason_type, event->reason));
    if (event->evidence && event->evidence->liveness && !event->evidence->liveness->live &&
        event->reason != PB_REASON_SPOOF)
        g_string_append(text, ", though liveness would have refused it");
    if (*event->detail)
        g_string_append_printf(text, " (%s)", event->detail);
    vg_cli_print(state->cli, vg_message_json(event), "%s", vg_shown(arena, text->str));
    g_string_assign(state->cursor, event->id);
    return ferror(stdout) ? vg_fail(VG_FAILED_PRECONDITION,
                                    "cannot write the result: check that stdout has room and a reader")
                          : vg_ok();
}

static vg_status list_events(vg_client *client, PbEventFilter *filter, reader *state) {
    PbListEventsRequest *ask = vg_new(client->arena, PbListEventsRequest);
    *ask = (PbListEventsRequest){ask->base, "", filter, UINT32_MAX};
    vg_exchange exchange;
    VG_TRY(vg_client_prepare(client, &PbEventService_type, ask, &exchange));
    for (bool more = true; more;) {
        g_autoptr(vg_arena) arena = vg_arena_new();
        PbListEventsResponse *page;
        ask->after = state->cursor->str;
        VG_TRY(vg_exchange_one(arena, NULL, exchange, &page));
        for (size_t i = 0; i < page->n_events; i++)
            VG_TRY(print_event(state, page->events[i]));
        more = page->more;
    }
    return vg_ok();
}

static vg_status on_event(void *state, const void *response) {
    return print_event(state, ((const PbWatchResponse *)response)->event);
}

static vg_status follow_events(vg_client *client, PbEventFilter *filter, reader *state) {
    PbWatchRequest *ask = vg_new(client->arena, PbWatchRequest);
    ask->filter = filter;
    for (gint64 last_fault = 0;; last_fault = g_get_monotonic_time()) {
        ask->after = state->cursor->str;
        vg_status status = vg_client_stream(client, &PbEventService_type, ask, on_event, state);
        if (status.code != VG_UNAVAILABLE)
            return status;
        if (!last_fault || g_get_monotonic_time() - last_fault > 5 * G_TIME_SPAN_SECOND)
            fprintf(stderr, "veingate: %s; reconnecting\n", status.message);
        g_usleep(G_USEC_PER_SEC / 2);
    }
}

static vg_status events(vg_cli *cli) {
    char *after = NULL, *subject = NULL, *subject_id = NULL, *door = NULL, *since = NULL, *until = NULL;
    gboolean follow = false;
    const GOptionEntry options[] = {
        {"after", 0, 0, G_OPTION_ARG_STRING, &after, "Start after this event", "ID"},
        {"follow", 0, 0, G_OPTION_ARG_NONE, &follow, "Go on with new events, through restarts", NULL},
        {"subject", 0, 0, G_OPTION_ARG_STRING, &subject, "Only this subject's", "NAME"},
        {"subject-id", 0, 0, G_OPTION_ARG_STRING, &subject_id, "The same by id, for one that was erased",
         "ID"},
        {"door", 0, 0, G_OPTION_ARG_STRING, &door, "Only this door's", "NAME"},
        {"since", 0, 0, G_OPTION_ARG_STRING, &since, "From this time; UTC unless it says", "TIME"},
        {"until", 0, 0, G_OPTION_ARG_STRING, &until, "Up to this time", "TIME"},
        {0},
    };
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, options, 0, 0));
    PbEventFilter *filter = vg_new(client.arena, PbEventFilter);
    *filter = (PbEventFilter){filter->base, vg_or_empty(subject), vg_or_empty(subject_id), vg_or_empty(door)};
    vg_date_style dates = {0};
    VG_TRY(vg_time_zone("", &dates.zone));
    VG_TRY(
        vg_within("--since", vg_parse_time(client.arena, vg_or_empty(since), dates, false, &filter->since)));
    VG_TRY(
        vg_within("--until", vg_parse_time(client.arena, vg_or_empty(until), dates, true, &filter->until)));
    g_autoptr(GString) cursor = g_string_new(after);
    return (follow ? follow_events : list_events)(&client, filter, &(reader){cli, cursor});
}

static vg_status verify_log(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, G_MAXINT));
    PbVerifyLogRequest *ask = vg_new(client.arena, PbVerifyLogRequest);
    for (int i = 0; i < cli->count; i++) {
        ProtobufCBinaryData file;
        VG_TRY(vg_client_read(&client, cli->words[i], 16 << 20, &file));
        size_t before = ask->n_checkpoints;
        /* Each is found wherever it stands, so a file of JSON results or a saved e-mail serves too. */
        for (const char *at = (const char *)file.data; (at = strstr(at, "veingate-checkpoint-")); at++)
            vg_append(client.arena, ask, checkpoints,
                      g_strchomp(vg_arena_copy(client.arena, at, strcspn(at, "\"\r\n"))));
        if (ask->n_checkpoints == before)
            return vg_fail(VG_INVALID_ARGUMENT,
                           "%s holds no checkpoint: give a file of what `veingate log checkpoint` printed",
                           cli->words[i]);
    }
    PbVerifyLogResponse *answer;
    VG_TRY(VG_WAITING("Verifying the log", vg_client_call(&client, &PbEventService_type, ask, &answer)));
    vg_cli_print(cli, vg_message_json(answer), "The log is whole: %s, %s.",
                 vg_counted(cli->arena, answer->events, "event"),
                 vg_counted(cli->arena, ask->n_checkpoints, "checkpoint"));
    return vg_ok();
}

static vg_status checkpoint(vg_cli *cli) {
    g_auto(vg_client) client = {0};
    VG_TRY(vg_client_parse(&client, cli, NULL, 0, 0));
    PbExportCheckpointResponse *answer;
    VG_TRY(vg_client_call(&client, &PbEventService_type, vg_new(client.arena, PbExportCheckpointRequest),
                          &answer));
    vg_cli_print(cli, vg_message_json(answer), "%s", answer->checkpoint);
    return vg_ok();
}

const vg_command vg_commands_events[] = {
    {"events", "[--after ID] [--follow]", "Show the audit log, one event a line", events},
    {"log verify", "[CHECKPOINT_FILE...]", "Check the audit chain, and that it reaches each checkpoint",
     verify_log},
    {"log checkpoint", "", "Print a checkpoint of the log's end, to keep elsewhere", checkpoint},
    {0},
};
