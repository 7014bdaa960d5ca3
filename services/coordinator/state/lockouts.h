/* Slowing down whoever keeps failing. Counts live in the store and change only within a write transaction, so
 * they are exact however many coordinators and attempts run at once. */
#pragma once

#include "services/coordinator/state/work.h"

/* What is counted: a subject or, so that a door cannot tell the two apart, a name or badge that nobody has.
 */
typedef struct {
    vg_value tag;
    int64_t subject; /* 0 for nobody */
    const char *door;
} vg_claim;

vg_claim vg_claim_of_subject(vg_work *work, int64_t subject, const char *door);

/* Counts a decision on the claim. If the claim is locked out it counts nothing, and sets *locked_until; the
 * decision must then be REASON_LOCKED_OUT. *began says that this reject has begun a lockout. */
VG_MUST_USE vg_status vg_lockout_count(vg_work *work, vg_claim claim, bool accepted, int64_t *locked_until,
                                       bool *began);

VG_MUST_USE vg_status vg_lockouts_clear(vg_work *work, int64_t subject);

/* Counts an identification at the door; *began says that this failure has slowed it. */
VG_MUST_USE vg_status vg_door_count(vg_work *work, const char *door, bool identified, bool *began);
VG_MUST_USE vg_status vg_door_is_slowed(vg_work *work, const char *door, bool *slowed);

/* Books a slowed door's next identification, and gives how long to wait for it. */
VG_MUST_USE vg_status vg_door_take_turn(vg_work *work, const char *door, int64_t *wait_us);
