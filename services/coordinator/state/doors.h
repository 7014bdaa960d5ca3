/* Doors, and who may pass them when. */
#pragma once

#include "services/coordinator/state/work.h"

/* By a name as a caller gave it; VG_NOT_FOUND if there is none. */
VG_MUST_USE vg_status vg_door_require(vg_work *work, const char *name, PbDoor **door);

/* Appends up to `most` doors whose names follow `after`. */
VG_MUST_USE vg_status vg_doors_after(vg_work *work, const char *after, size_t most,
                                     PbListDoorsResponse *page);

/* Checks the door and fills in its defaults, then stores it with its event. */
VG_MUST_USE vg_status vg_door_save(vg_work *work, PbDoor *door);
VG_MUST_USE vg_status vg_door_delete(vg_work *work, const char *name);

/* Why a subject whose palm matched may not pass; PB_REASON_UNSPECIFIED if it may. `door` may be NULL. */
VG_MUST_USE vg_status vg_policy_reason(const PbSubject *subject, const PbDoor *door, int64_t now,
                                       PbReason *reason);

/* The badge for the door's controller, or NULL. `door` may be NULL. */
PbBadge *vg_badge_for_door(const PbSubject *subject, const PbDoor *door);
