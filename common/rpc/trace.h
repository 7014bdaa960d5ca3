/* W3C Trace Context. A call's trace id is its request id in every service's log. Private to this folder. */
#pragma once

#include <grpc/grpc.h>
#include <stdbool.h>

typedef struct {
    char id[33], span[17]; /* in hexadecimal; the span is this service's own */
    bool sampled;
    const grpc_slice *state; /* the caller's tracestate, within its metadata; or NULL */
} vg_trace;

/* Continues the caller's trace or, if it sent none that is valid, begins one. */
vg_trace vg_trace_of(const grpc_metadata_array *metadata);

/* Fills in the metadata of an onward call, and returns how many entries. The caller unrefs their values. */
size_t vg_trace_pass_on(const vg_trace *trace, grpc_metadata metadata[2]);
