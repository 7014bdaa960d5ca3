#include "common/rpc/trace.h"

#include <glib.h>
#include <stdio.h>

/* A traceparent is "00-" + 32 digits + "-" + 16 digits + "-" + 2 digits. A later version may go on after "-".
 */
enum {
    ID_AT = 3,
    SPAN_AT = 36,
    FLAGS_AT = 53,
    LENGTH = 55,
    MOST_STATE_BYTES = 512
};

static void draw_digits(char *digits, size_t size) {
    for (size_t at = 0; at + 1 < size; at += 8)
        snprintf(digits + at, size - at, "%08x", g_random_int() | !at);
}

static bool is_traceparent(grpc_slice value) {
    char text[LENGTH + 2] = "";
    memcpy(text, GRPC_SLICE_START_PTR(value), MIN(GRPC_SLICE_LENGTH(value), LENGTH + 1));
    for (int i = 0; i < LENGTH; i++) {
        bool divider = i == ID_AT - 1 || i == SPAN_AT - 1 || i == FLAGS_AT - 1;
        if (divider ? text[i] != '-' : !g_ascii_isxdigit(text[i]) || g_ascii_isupper(text[i]))
            return false;
    }
    bool ends = !text[LENGTH] || (text[LENGTH] == '-' && !g_str_has_prefix(text, "00"));
    return ends && !g_str_has_prefix(text, "ff") && strspn(text + ID_AT, "0") < SPAN_AT - ID_AT - 1 &&
           strspn(text + SPAN_AT, "0") < FLAGS_AT - SPAN_AT - 1;
}

static const grpc_slice *find(const grpc_metadata_array *metadata, const char *key) {
    for (size_t i = 0; i < metadata->count; i++)
        if (!grpc_slice_str_cmp(metadata->metadata[i].key, key))
            return &metadata->metadata[i].value;
    return NULL;
}

vg_trace vg_trace_of(const grpc_metadata_array *metadata) {
    vg_trace trace = {0};
    draw_digits(trace.span, sizeof trace.span);
    const grpc_slice *parent = find(metadata, "traceparent"), *state = find(metadata, "tracestate");
    if (!parent || !is_traceparent(*parent)) {
        draw_digits(trace.id, sizeof trace.id);
        return trace;
    }
    const char *text = (const char *)GRPC_SLICE_START_PTR(*parent);
    memcpy(trace.id, text + ID_AT, sizeof trace.id - 1);
    trace.sampled = g_ascii_xdigit_value(text[FLAGS_AT + 1]) & 1;
    /* gRPC would refuse to send on what it was willing to receive. */
    if (state && GRPC_SLICE_LENGTH(*state) <= MOST_STATE_BYTES && grpc_header_nonbin_value_is_legal(*state))
        trace.state = state;
    return trace;
}

size_t vg_trace_pass_on(const vg_trace *trace, grpc_metadata metadata[2]) {
    char parent[LENGTH + 1];
    snprintf(parent, sizeof parent, "00-%s-%s-0%c", trace->id, trace->span, trace->sampled ? '1' : '0');
    metadata[0] =
        (grpc_metadata){grpc_slice_from_static_string("traceparent"), grpc_slice_from_copied_string(parent)};
    if (!trace->state)
        return 1;
    metadata[1] =
        (grpc_metadata){grpc_slice_from_static_string("tracestate"), grpc_slice_copy(*trace->state)};
    return 2;
}
