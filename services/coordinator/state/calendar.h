/* Time zones, and the weekly schedules of doors. */
#pragma once

#include "common/base/status.h"

#include <stdint.h>

/* By IANA name; "" is UTC. The zone lives as long as the process. */
VG_MUST_USE vg_status vg_time_zone(const char *name, GTimeZone **zone);

/* Whether the time falls, by the zone's wall clock, in any of the windows. A window is days and hours, as in
 * "mon-fri 08:00-18:00" or "sat,sun 22:00-06:00"; one that ends before it starts runs into the next day. All
 * of them are parsed, so this also checks a schedule. */
VG_MUST_USE vg_status vg_schedule_covers(char *const *windows, size_t count, const char *zone,
                                         int64_t time_us, bool *covered);
