/* The calls on the audit log. */
#include "services/coordinator/calls/routes.h"

#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/subjects.h"

/* This coordinator's own commits wake a watcher at once; another's are found by looking again. */
enum {
    WATCH_POLL_MS = 100,
    WATCH_PAGE = 200,
    MOST_PAGE_BYTES = 3 << 20
};

static vg_status read_filter(vg_work *work, const PbEventFilter *filter, vg_event_query *query) {
    *query = (vg_event_query){0, "", INT64_MIN, INT64_MAX};
    if (!filter)
        return vg_ok();
    if (*filter->subject && *filter->subject_id)
        return vg_fail(VG_INVALID_ARGUMENT, "give the subject's name or its id, not both");
    VG_TRY(*filter->subject ? vg_subject_require_id(work, filter->subject, &query->subject)
                            : vg_id_parse("a subject's id", filter->subject_id, &query->subject));
    query->door = filter->door;
    if (*query->door)
        VG_TRY(vg_name_check(work->arena, "the door's name", (char **)&query->door));
    query->since = filter->since ? vg_timestamp_us(filter->since) : query->since;
    query->until = filter->until ? vg_timestamp_us(filter->until) : query->until;
    return vg_ok();
}

/* Names are looked up as events are read, so erasing a subject takes its name out of the whole log. */
static vg_status name_subject(vg_work *work, PbEvent *event) {
    int64_t id;
    vg_subject *subject = NULL;
    VG_TRY(vg_id_parse("a subject's id", event->subject_id, &id));
    vg_status status = id ? vg_subject_by_id(work, id, &subject) : vg_ok();
    if (status.code == VG_OK && subject)
        event->subject = subject->record->name;
    return status.code == VG_DATA_LOSS ? vg_ok() : status;
}

static vg_status read_page(vg_work *work, const vg_event_query *query, const char *cursor, size_t most,
                           PbListEventsResponse *page) {
    int64_t after;
    VG_TRY(vg_audit_locate(work, cursor, &after));
    VG_TRY(vg_audit_list(work, query, after, most, page));
    for (size_t i = 0, bytes = 0; i < page->n_events; i++) {
        VG_TRY(name_subject(work, page->events[i]));
        if ((bytes += protobuf_c_message_get_packed_size(&page->events[i]->base)) > MOST_PAGE_BYTES) {
            page->n_events = i;
            page->more = true;
        }
    }
    return vg_ok();
}

vg_status vg_list_events(vg_request *request, const PbListEventsRequest *in, PbListEventsResponse *out) {
    vg_event_query query;
    VG_TRY(read_filter(&request->work, in->filter, &query));
    return read_page(&request->work, &query, in->after, vg_page_size(in->page_size), out);
}

/* It reads the log itself, page by page, so nothing queues up behind a slow reader and nothing is dropped. */
vg_status vg_watch(vg_request *request, const PbWatchRequest *in, PbWatchResponse *out) {
    vg_event_query query;
    VG_TRY(read_filter(&request->work, in->filter, &query));
    vg_work_end(&request->work);
    g_autoptr(GString) cursor = g_string_new(in->after);
    for (;;) {
        g_auto(vg_round) round = {0};
        VG_TRY(vg_round_begin(request, VG_READ, &round));
        PbListEventsResponse *page = vg_new(round.arena, PbListEventsResponse);
        const char *head;
        VG_TRY(read_page(&round.work, &query, cursor->str, WATCH_PAGE, page));
        VG_TRY(vg_audit_head(&round.work, &head));
        vg_work_end(&round.work);
        for (size_t i = 0; i < page->n_events; i++) {
            out->event = page->events[i];
            VG_TRY(vg_call_send(request->call, out));
        }
        g_string_assign(cursor, page->more ? page->events[page->n_events - 1]->id : head);
        if (!page->more)
            vg_site_await_events(round.work.site, round.work.events, WATCH_POLL_MS);
    }
}

vg_status vg_verify_log(vg_request *request, const PbVerifyLogRequest *in, PbVerifyLogResponse *out) {
    return vg_audit_verify(&request->work, in->checkpoints, in->n_checkpoints, &out->events);
}

vg_status vg_export_checkpoint(vg_request *request, G_GNUC_UNUSED const PbExportCheckpointRequest *in,
                               PbExportCheckpointResponse *out) {
    return vg_audit_checkpoint(&request->work, &out->checkpoint);
}
