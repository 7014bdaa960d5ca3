#include "common/rpc/transport.h"

#include "common/base/file.h"
#include "common/base/lock.h"
#include "common/log/log.h"
#include "common/pki/identity.h"

#include <dlfcn.h>
#include <grpc/byte_buffer_reader.h>
#include <grpc/support/log.h>
#include <pthread.h>
#include <zlib.h>

static void log_for_grpc(gpr_log_func_args *entry) {
    vg_log(VG_LOG_WARNING, "gRPC: %s", entry->message);
}

/* Debian builds Abseil with its deadlock detector on, which takes one global lock inside each of gRPC's.
 * The switch has only a C++ name, which changes with Abseil's version; without it we are only slower. */
static void stop_deadlock_detection(void) {
    void (*set_mode)(int) =
        dlsym(RTLD_DEFAULT, "_ZN4absl7debian329SetMutexDeadlockDetectionModeENS0_15OnDeadlockCycleE");
    if (set_mode)
        set_mode(0);
}

static void start_once(void) {
    stop_deadlock_detection();
    gpr_set_log_function(log_for_grpc);
    grpc_init();
}

void vg_transport_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
}

vg_status vg_transport_tls(const char *identity, const char *authorities,
                           grpc_tls_credentials_options **options) {
    enum {
        REFRESH_SECONDS = 1
    };
    /* gRPC takes missing or mismatched files in silence, and then fails every handshake. */
    VG_TRY(vg_identity_check_file(identity, &(vg_identity){0}));
    g_autoptr(GBytes) trusted = NULL;
    VG_TRY(vg_file_read(authorities, 1 << 20, &trusted));
    if (!strstr(g_bytes_get_data(trusted, NULL), "BEGIN CERTIFICATE"))
        return vg_fail(VG_UNAUTHENTICATED, "%s holds no certificate: copy the site's tls/ca.pem there",
                       authorities);
    grpc_tls_certificate_provider *files =
        grpc_tls_certificate_provider_file_watcher_create(identity, identity, authorities, REFRESH_SECONDS);
    *options = grpc_tls_credentials_options_create();
    grpc_tls_credentials_options_set_certificate_provider(*options, files);
    grpc_tls_certificate_provider_release(files);
    grpc_tls_credentials_options_watch_root_certs(*options);
    grpc_tls_credentials_options_watch_identity_key_cert_pairs(*options);
    return vg_ok();
}

grpc_byte_buffer *vg_transport_pack(const void *message) {
    grpc_slice packed = grpc_slice_malloc(protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, GRPC_SLICE_START_PTR(packed));
    grpc_byte_buffer *buffer = grpc_raw_byte_buffer_create(&packed, 1);
    grpc_slice_unref(packed);
    return buffer;
}

/* gRPC would inflate a message of any size before it looked at the limit. A few bytes can fill the room, so
 * messages take turns in it. */
static vg_status unpack_compressed(vg_arena *arena, const ProtobufCMessageDescriptor *type, vg_span packed,
                                   atomic_size_t *held, void *message) {
    enum {
        GZIP_OR_DEFLATE = 32 + MAX_WBITS
    };
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    VG_HOLD(&turn);
    /* Only the pages that are written to take memory. */
    g_autofree uint8_t *room = g_malloc(VG_PUBLIC_MESSAGE_BYTES);
    z_stream stream = {.next_in = (uint8_t *)packed.data,
                       .avail_in = packed.size,
                       .next_out = room,
                       .avail_out = VG_PUBLIC_MESSAGE_BYTES};
    bool whole = inflateInit2(&stream, GZIP_OR_DEFLATE) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    if (!whole && !stream.avail_out)
        return vg_fail(VG_RESOURCE_EXHAUSTED,
                       "the message inflates to more than %d bytes: send it as several",
                       VG_PUBLIC_MESSAGE_BYTES);
    if (!whole)
        return vg_fail(VG_INVALID_ARGUMENT, "the compressed message is damaged: send it again");
    return vg_message_unpack_sharing(arena, type, (vg_span){room, stream.total_out}, held, message);
}

vg_status vg_transport_unpack(vg_arena *arena, const ProtobufCMessageDescriptor *type,
                              grpc_byte_buffer **buffer, atomic_size_t *held, void *message) {
    grpc_byte_buffer_reader reader;
    if (!*buffer || !grpc_byte_buffer_reader_init(&reader, *buffer))
        return vg_fail(VG_INVALID_ARGUMENT, "no %s was sent: send one message", type->name);
    grpc_slice packed = grpc_byte_buffer_reader_readall(&reader);
    grpc_byte_buffer_reader_destroy(&reader);
    bool compressed = (*buffer)->data.raw.compression != GRPC_COMPRESS_NONE;
    grpc_byte_buffer_destroy(g_steal_pointer(buffer));
    vg_status status = (compressed ? unpack_compressed : vg_message_unpack_sharing)(
        arena, type, (vg_span){GRPC_SLICE_START_PTR(packed), GRPC_SLICE_LENGTH(packed)}, held, message);
    grpc_slice_unref(packed);
    return status;
}

char *vg_method_path(const ProtobufCServiceDescriptor *service, const ProtobufCMethodDescriptor *method) {
    return g_strconcat("/", service->name, "/", method->name, NULL);
}

gpr_timespec vg_deadline_in(int milliseconds) {
    if (!milliseconds)
        return gpr_inf_future(GPR_CLOCK_MONOTONIC);
    return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_millis(milliseconds, GPR_TIMESPAN));
}

void vg_queue_close(grpc_completion_queue *queue) {
    grpc_completion_queue_shutdown(queue);
    while (grpc_completion_queue_next(queue, vg_deadline_in(0), NULL).type != GRPC_QUEUE_SHUTDOWN)
        continue;
    grpc_completion_queue_destroy(queue);
}
