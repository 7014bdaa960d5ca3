/* What the client and the server share of the gRPC core. Private to this folder. */
#pragma once

#include "common/message/message.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

/* Models and training sets travel whole between services; the public API needs less. */
enum {
    VG_INTERNAL_MESSAGE_BYTES = 256 << 20,
    VG_PUBLIC_MESSAGE_BYTES = 128 << 20
};

/* gRPC then stays up until the process ends: shutting it down waits up to 10 s for a poller that any large
 * write leaves behind. */
void vg_transport_start(void);

/* Credentials that follow changes to the two files. The caller passes them on to gRPC, which frees them. */
VG_MUST_USE vg_status vg_transport_tls(const char *identity, const char *authorities,
                                       grpc_tls_credentials_options **options);

grpc_byte_buffer *vg_transport_pack(const void *message);

/* Takes the buffer. The rest is as for vg_message_unpack_sharing. */
VG_MUST_USE vg_status vg_transport_unpack(vg_arena *arena, const ProtobufCMessageDescriptor *type,
                                          grpc_byte_buffer **buffer, atomic_size_t *held, void *message);

/* "/veingate.v1.AccessService/Verify"; the caller frees it. */
char *vg_method_path(const ProtobufCServiceDescriptor *service, const ProtobufCMethodDescriptor *method);

static inline grpc_arg vg_number_argument(const char *key, int value) {
    return (grpc_arg){GRPC_ARG_INTEGER, (char *)key, {.integer = value}};
}

static inline grpc_arg vg_text_argument(const char *key, const char *value) {
    return (grpc_arg){GRPC_ARG_STRING, (char *)key, {.string = (char *)value}};
}

/* A deadline; 0 is never. */
gpr_timespec vg_deadline_in(int milliseconds);

/* Shuts the queue down, waits for what is left in it, and frees it. */
void vg_queue_close(grpc_completion_queue *queue);
