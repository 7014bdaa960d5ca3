/* The audit log. Each event's MAC covers the MAC before it, under a key that the store does not hold. */
#pragma once

#include "services/coordinator/state/work.h"

/* Fills in the event's id, time, caller and subject id, and adds it to the log. `subject` may be 0. */
VG_MUST_USE vg_status vg_audit(vg_work *work, PbEvent *event, int64_t subject);

/* The same for an event that has only a kind and particulars. Those must hold no subject's name or badge. */
VG_MUST_USE vg_status vg_audit_note(vg_work *work, PbEventKind kind, int64_t subject, const char *door,
                                    const char *format, ...) G_GNUC_PRINTF(5, 6);

/* The sequence number to continue after, given an event's id, or "" for the start of what is kept. */
VG_MUST_USE vg_status vg_audit_locate(vg_work *work, const char *cursor, int64_t *after);

/* The id of the last event. */
VG_MUST_USE vg_status vg_audit_head(vg_work *work, const char **id);

typedef struct {
    int64_t subject;      /* 0 for any */
    const char *door;     /* "" for any */
    int64_t since, until; /* times; INT64_MIN and INT64_MAX for any */
} vg_event_query;

/* Up to `most` events after the sequence number, oldest first, without their subjects' names. */
VG_MUST_USE vg_status vg_audit_list(vg_work *work, const vg_event_query *query, int64_t after, size_t most,
                                    PbListEventsResponse *page);

VG_MUST_USE vg_status vg_audit_checkpoint(vg_work *work, char **checkpoint);

/* VG_DATA_LOSS, with the place, if the chain is broken or does not reach each of the checkpoints. */
VG_MUST_USE vg_status vg_audit_verify(vg_work *work, char *const *checkpoints, size_t checkpoint_count,
                                      uint64_t *checked);

/* The last event of the next batch that is older than the time; 0 if none is due. */
VG_MUST_USE vg_status vg_audit_due(vg_work *work, int64_t older_than, int64_t *through);
VG_MUST_USE vg_status vg_audit_prune(vg_work *work, int64_t through);
