/* What every public call goes through: the check for revocation, its transactions, and its request key. */
#pragma once

#include "services/coordinator/calls/coordinator.h"

typedef struct vg_guide vg_guide;

/* One call, or one step of a background job, which has no call and no caller. */
typedef struct {
    vg_coordinator *coordinator;
    vg_arena *arena;
    vg_work work;
    vg_call *call;
    const vg_identity *caller;
    int64_t lineage; /* of the caller's certificate */

    /* Set by the handler, for the record kept under the request key. */
    int64_t subject; /* the response is dropped when this subject is erased */
    bool only_once;  /* the response is an accept, and is never repeated */

    vg_value key_tag, request_tag; /* empty without a request key */
    ProtobufCMessage *response;
    bool repeated; /* the response is an earlier one's */

    vg_guide *guide; /* of a call that runs within a guided stream; otherwise NULL */
} vg_request;

void vg_request_clear(vg_request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_request, vg_request_clear)

/* Begins the call's first transaction. When it and vg_request_write find the request key used, they fill in
 * the earlier response and fail, so that the handler stops; vg_request_finish turns that into success. */
VG_MUST_USE vg_status vg_request_start(vg_request *request, vg_call *call, vg_access access, const void *in,
                                       void *out);

/* Commits what a successful handler left open for writing, and gives the call's status. */
VG_MUST_USE vg_status vg_request_finish(vg_request *request, vg_status status);

/* Begins the write transaction in which the call takes effect. */
VG_MUST_USE vg_status vg_request_write(vg_request *request);

/* Commits it now, for a handler with more to do afterwards. The response must be complete. */
VG_MUST_USE vg_status vg_request_commit(vg_request *request);

/* For a long call: begins a read in a fresh arena, checking again that the caller is there and not revoked.
 * Declare the result with g_auto. What it allocates goes with it. */
typedef vg_request vg_round;
VG_MUST_USE vg_status vg_round_begin(const vg_request *request, vg_access access, vg_round *round);
void vg_round_clear(vg_round *round);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_round, vg_round_clear)

static inline bool vg_request_is_from(const vg_request *request, vg_role role) {
    return request->caller->role == role;
}

/* The door that the call is about, or NULL for none. A door's certificate may name only itself. */
VG_MUST_USE vg_status vg_request_door(vg_request *request, const char *name, PbDoor **door);

/* A listing's page size: its default, and its limit. */
static inline size_t vg_page_size(uint32_t asked) {
    return asked ? MIN(asked, 1000) : 100;
}
