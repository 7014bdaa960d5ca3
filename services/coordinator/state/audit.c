#include "services/coordinator/state/audit.h"

#include <stdarg.h>

/* An id is the epoch, the sequence number and a nonce, in hexadecimal. The nonce tells apart events that got
 * the same number on either side of a rewind that nobody noticed. */
enum {
    EPOCH_DIGITS = 16,
    SEQUENCE_DIGITS = 12,
    ID_DIGITS = EPOCH_DIGITS + SEQUENCE_DIGITS + 8
};
enum {
    SEQUENCE,
    ID,
    TIME,
    SUBJECT,
    DOOR,
    BODY,
    MAC
};
#define EVENT_COLUMNS "SELECT sequence, id, time, subject, door, body, mac FROM events "

/* 0 if the text is not an id. */
static int64_t sequence_of(const char *id) {
    if (strlen(id) != ID_DIGITS || strspn(id, "0123456789abcdef") != ID_DIGITS)
        return 0;
    g_autofree char *digits = g_strndup(id + EPOCH_DIGITS, SEQUENCE_DIGITS);
    return g_ascii_strtoll(digits, NULL, 16);
}

static vg_mac link_mac(const vg_work *work, vg_span previous, const vg_value *event) {
    return VG_MAC(&work->site->audit_key, "event", vg_span_of(work->row.id), previous,
                  vg_span_of(event[SEQUENCE].number), event[ID].bytes, vg_span_of(event[TIME].number),
                  vg_span_of(event[SUBJECT].number), event[DOOR].bytes, event[BODY].bytes);
}

/* NULL if it is not in the log. */
static vg_status event_at(vg_work *work, int64_t sequence, const vg_value **event) {
    return vg_query_row(&work->tx, VG_SQL(EVENT_COLUMNS "WHERE sequence = $1", vg_number(sequence)), event);
}

vg_status vg_audit(vg_work *work, PbEvent *event, int64_t subject) {
    const vg_value *last;
    VG_TRY(event_at(work, work->events, &last));
    /* Times never go back, so that a range of times is a range of the log. */
    int64_t sequence = work->events + 1, time = last ? MAX(work->now, last[TIME].number) : work->now;
    event->id = vg_arena_printf(work->arena, "%016" PRIx64 "%012" PRIx64 "%08" PRIx32, work->row.epoch,
                                sequence, (uint32_t)vg_random_id());
    event->time = vg_timestamp_new(work->arena, time);
    event->caller = (char *)work->caller;
    event->subject_id = vg_id_text(work->arena, subject);
    vg_value row[] = {vg_number(sequence),
                      vg_text(event->id),
                      vg_number(time),
                      vg_number(subject),
                      vg_text(event->door),
                      vg_blob(vg_message_pack(work->arena, event)),
                      {0}};
    vg_mac mac = link_mac(work, last ? last[MAC].bytes : (vg_span){0}, row);
    row[MAC] = vg_blob(vg_span_of(mac));
    VG_TRY(vg_execute(&work->tx, (vg_sql){"INSERT INTO events VALUES ($1, $2, $3, $4, $5, $6, $7)", row,
                                          G_N_ELEMENTS(row)}));
    work->events = sequence;
    if (event->checks)
        work->decision = event;
    return vg_ok();
}

vg_status vg_audit_note(vg_work *work, PbEventKind kind, int64_t subject, const char *door,
                        const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    PbEvent *event = vg_new(work->arena, PbEvent);
    event->kind = kind;
    event->door = (char *)door;
    /* An event must unpack again, however long the list that its detail quotes. */
    event->detail = vg_arena_keep(
        work->arena, g_utf8_make_valid(detail, MIN(strlen(detail), VG_TEXT_MAX_BYTES / 2)), g_free);
    return vg_audit(work, event, subject);
}

vg_status vg_audit_locate(vg_work *work, const char *cursor, int64_t *after) {
    int64_t pruned = sequence_of(work->row.pruned_id);
    *after = *cursor ? sequence_of(cursor) : pruned;
    if (!*cursor || !strcmp(cursor, work->row.pruned_id))
        return vg_ok();
    if (!*after)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the cursor is not an event's id: give one as it was sent, or none");
    if (*after < pruned)
        return vg_fail(VG_OUT_OF_RANGE, "the events after this cursor were pruned: start again without one");
    const vg_value *event;
    VG_TRY(event_at(work, *after, &event));
    if (!event || !vg_span_equal(event[ID].bytes, vg_span_of_text(cursor)))
        return vg_fail(
            VG_FAILED_PRECONDITION,
            "the cursor is from another site, or from history that a restore undid: start again from a time");
    return vg_ok();
}

static vg_status last_event(vg_work *work, const vg_value **event) {
    VG_TRY(event_at(work, work->events, event));
    return *event ? vg_ok()
                  : vg_fail(VG_DATA_LOSS, "the audit log is empty: its events were deleted; keep the store "
                                          "as evidence, and restore from a backup");
}

vg_status vg_audit_head(vg_work *work, const char **id) {
    const vg_value *event;
    VG_TRY(last_event(work, &event));
    *id = vg_value_text(event[ID]);
    return vg_ok();
}

/* The sequence number of the last event before the time, or 0. */
static vg_status last_before(vg_work *work, int64_t time, int64_t *sequence) {
    return vg_query_number(
        &work->tx,
        VG_SQL("SELECT sequence FROM events WHERE time < $1 ORDER BY time DESC, sequence DESC LIMIT 1",
               vg_number(time)),
        sequence);
}

vg_status vg_audit_list(vg_work *work, const vg_event_query *query, int64_t after, size_t most,
                        PbListEventsResponse *page) {
    int64_t before_start = 0, last = work->events;
    if (query->since != INT64_MIN)
        VG_TRY(last_before(work, query->since, &before_start));
    if (query->until != INT64_MAX)
        VG_TRY(last_before(work, query->until, &last));
    /* With both, the subject's index is the narrower; the concatenation keeps the planner off the door's. */
    const char *condition = query->subject
                                ? *query->door ? "subject = $4 AND door || '' = $5 AND" : "subject = $4 AND"
                            : *query->door ? "door = $5 AND"
                                           : "";
    g_autofree char *text = g_strconcat("SELECT body FROM events WHERE ", condition,
                                        " sequence > $1 AND sequence <= $2 ORDER BY sequence LIMIT $3", NULL);
    vg_rows rows;
    VG_TRY(vg_query(&work->tx,
                    VG_SQL(text, vg_number(MAX(after, before_start)), vg_number(last),
                           vg_number((int64_t)most + 1), vg_number(query->subject), vg_text(query->door)),
                    &rows));
    page->more = rows.count > most;
    page->n_events = MIN(rows.count, most);
    page->events = vg_arena_array(work->arena, PbEvent *, page->n_events);
    for (size_t i = 0; i < page->n_events; i++)
        if (vg_message_unpack(work->arena, &PbEvent_type, rows.at[i][0].bytes, &page->events[i]).code)
            return vg_fail(VG_DATA_LOSS, "a stored event is damaged: `veingate log verify` says which");
    return vg_ok();
}

/* A checkpoint is "veingate-checkpoint-1", an event's id, its MAC, and a MAC of those three. */
static char *checkpoint_of(vg_work *work, const char *id, const char *mac_text) {
    char *claim = vg_arena_printf(work->arena, "veingate-checkpoint-1 %s %s", id, mac_text);
    vg_mac proof = VG_MAC(&work->site->audit_key, "checkpoint", vg_span_of_text(claim));
    g_autofree char *proof_text = g_base64_encode(proof.bytes, sizeof proof);
    return vg_arena_printf(work->arena, "%s %s", claim, proof_text);
}

static char *checkpoint_at(vg_work *work, const vg_value *event) {
    g_autofree char *mac_text = g_base64_encode(event[MAC].bytes.data, event[MAC].bytes.size);
    return checkpoint_of(work, vg_value_text(event[ID]), mac_text);
}

vg_status vg_audit_checkpoint(vg_work *work, char **checkpoint) {
    const vg_value *event;
    VG_TRY(last_event(work, &event));
    *checkpoint = checkpoint_at(work, event);
    return vg_ok();
}

static vg_status verify_checkpoint(vg_work *work, const char *checkpoint) {
    g_auto(GStrv) words = g_strsplit(checkpoint, " ", 4);
    if (g_strv_length(words) != 4 ||
        !vg_span_equal(vg_span_of_text(checkpoint), vg_span_of_text(checkpoint_of(work, words[1], words[2]))))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "a checkpoint is damaged, or is another site's: check the file and --site");
    int64_t sequence = sequence_of(words[1]);
    if (sequence <= sequence_of(work->row.pruned_id))
        return vg_ok();
    const vg_value *event;
    VG_TRY(event_at(work, sequence, &event));
    if (!event || strcmp(checkpoint, checkpoint_at(work, event)) != 0)
        return vg_fail(VG_DATA_LOSS,
                       "the audit log does not reach the checkpoint at event %" PRId64
                       ": its tail was cut off, or a backup was restored",
                       sequence);
    return vg_ok();
}

/* Without it, anyone who can write to the store could delete the oldest events and call them pruned. */
static vg_mac prune_proof(const vg_work *work) {
    return VG_MAC(&work->site->audit_key, "pruned", vg_span_of_text(work->row.pruned_id),
                  work->row.pruned_mac);
}

typedef struct {
    const vg_work *work;
    int64_t sequence;
    vg_mac mac;
    vg_span previous;
} chain_walk;

static vg_status verify_link(void *context, const vg_value *event, G_GNUC_UNUSED size_t columns) {
    chain_walk *walk = context;
    if (event[SEQUENCE].number != ++walk->sequence)
        return vg_fail(VG_DATA_LOSS,
                       "the audit log is broken: event %" PRId64
                       " is missing; keep the store as evidence, and restore from a backup",
                       walk->sequence);
    walk->mac = link_mac(walk->work, walk->previous, event);
    walk->previous = vg_span_of(walk->mac);
    if (!vg_mac_equal(&walk->mac, event[MAC].bytes))
        return vg_fail(VG_DATA_LOSS,
                       "the audit log is broken: event %" PRId64
                       " was changed; keep the store as evidence, and restore from a backup",
                       walk->sequence);
    return vg_ok();
}

vg_status vg_audit_verify(vg_work *work, char *const *checkpoints, size_t checkpoint_count,
                          uint64_t *checked) {
    vg_mac proof = prune_proof(work);
    if ((*work->row.pruned_id || work->row.pruned_mac.size) && !vg_mac_equal(&proof, work->row.pruned_proof))
        return vg_fail(VG_DATA_LOSS, "the audit log is broken: its oldest events were deleted, and not by "
                                     "pruning; keep the store as evidence, and restore from a backup");
    const vg_value *last;
    VG_TRY(last_event(work, &last));
    int64_t pruned = sequence_of(work->row.pruned_id);
    chain_walk walk = {work, pruned, .previous = work->row.pruned_mac};
    VG_TRY(vg_query_each(&work->tx, VG_SQL(EVENT_COLUMNS "ORDER BY sequence"), verify_link, &walk));
    for (size_t i = 0; i < checkpoint_count; i++)
        VG_TRY(verify_checkpoint(work, checkpoints[i]));
    *checked = (uint64_t)(walk.sequence - pruned);
    return vg_ok();
}

vg_status vg_audit_due(vg_work *work, int64_t older_than, int64_t *through) {
    enum {
        BATCH = 5000
    };
    int64_t pruned = sequence_of(work->row.pruned_id);
    VG_TRY(last_before(work, older_than, through));
    /* The last event stays, or an idle site would go on pruning the record of its last pruning. */
    *through = MIN(MIN(*through, pruned + BATCH), work->events - 1);
    if (*through <= pruned)
        *through = 0;
    return vg_ok();
}

vg_status vg_audit_prune(vg_work *work, int64_t through) {
    const vg_value *last;
    VG_TRY(event_at(work, through, &last));
    if (!last)
        return vg_fail(VG_DATA_LOSS,
                       "the audit log is broken: event %" PRId64
                       " is missing; keep the store as evidence, and restore from a backup",
                       through);
    VG_TRY(vg_audit_note(work, PB_EVENT_KIND_LOG_PRUNED, 0, "", "%" PRId64 " events, through %s",
                         through - sequence_of(work->row.pruned_id), vg_value_text(last[ID])));
    work->row.pruned_id = vg_value_text(last[ID]);
    work->row.pruned_mac = last[MAC].bytes;
    work->row.pruned_proof =
        (vg_span){vg_arena_copy(work->arena, prune_proof(work).bytes, sizeof(vg_mac)), sizeof(vg_mac)};
    return vg_execute(&work->tx, VG_SQL("DELETE FROM events WHERE sequence <= $1", vg_number(through)));
}
