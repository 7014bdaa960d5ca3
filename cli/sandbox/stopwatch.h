/* Timing one kind of call, for the benchmarks. */
#pragma once

#include "cli/site/client.h"

static inline double vg_milliseconds_since(gint64 started) {
    return (double)(g_get_monotonic_time() - started) / 1000;
}

/* The median time of the call, made again and again for a second. Each must end with `expected`. */
VG_MUST_USE vg_status vg_time_call(vg_client *client, const ProtobufCServiceDescriptor *service,
                                   void *request, vg_code expected, double *milliseconds);
