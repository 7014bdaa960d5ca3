/* Calling RPCs over mutual TLS. */
#pragma once

#include "common/rpc/server.h"

/* Thread-safe. It connects on first use, and again after a failure. */
typedef struct vg_channel vg_channel;

typedef struct {
    const char *address;
    const char *service;     /* whose certificate to expect: "matcher", "device/lobby" */
    const char *identity;    /* our PEM file */
    const char *authorities; /* the PEM file of those we trust */
    /* Spread calls over all that the address resolves to. Each must be safe to make twice, since a unary call
     * that fails or meets silence goes to another replica. */
    bool replicated;
    /* Use the credentials of this channel, which must be open, in place of the two files: each channel that
     * has its own watches them with a thread. */
    const vg_channel *like;
} vg_channel_options;

VG_MUST_USE vg_status vg_channel_open(vg_channel_options options, vg_channel **channel);
void vg_channel_close(vg_channel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_channel, vg_channel_close)

/* Fails the channel's present and future calls, so that the threads which make them can be stopped. */
void vg_channel_interrupt(vg_channel *channel);

/* One call. Its method is the one that takes this type of request. */
typedef struct {
    vg_channel *channel;
    const ProtobufCServiceDescriptor *service;
    const void *request;
    int timeout_ms;        /* 0 for none */
    bool await_connection; /* rather than fail at once while the peer is down */
    vg_status status;
    void *response; /* in the arena, on success */
} vg_exchange;

/* Makes the calls side by side and waits for all. They inherit the deadline and cancellation of `parent`,
 * which may be NULL. A peer that cannot be reached, or does not answer in time, is VG_UNAVAILABLE. */
void vg_exchange_all(vg_arena *arena, vg_call *parent, vg_exchange *const *exchanges, size_t count);

/* The same for one call. `response` points to a message pointer, or is NULL. */
VG_MUST_USE vg_status vg_exchange_one(vg_arena *arena, vg_call *parent, vg_exchange exchange, void *response);

/* Makes a streaming call, and passes each response to `each` until the stream ends or `each` fails. */
VG_MUST_USE vg_status vg_exchange_stream(vg_exchange exchange,
                                         vg_status (*each)(void *context, const void *response),
                                         void *context);

/* Asks the standard health service whether the peer is serving. */
VG_MUST_USE vg_status vg_channel_check_health(vg_channel *channel, int timeout_ms);

/* Asks them all side by side, and waits out the time for those that are down. */
void vg_channels_answering(vg_channel *const *channels, size_t count, int timeout_ms, bool *answering);
