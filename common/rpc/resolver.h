/* From a service's address to one gRPC target for each replica. Private to this folder.
 *
 * gRPC's own resolver asks DNS again only when a connection breaks, and its balancer cannot send a second try
 * to a different replica. */
#pragma once

#include "common/base/arena.h"
#include "common/base/status.h"

/* Appends targets, which live in the arena. VG_UNAVAILABLE if DNS gives none; it waits about a second. */
VG_MUST_USE vg_status vg_resolve(vg_arena *arena, const char *address, GPtrArray *targets);
