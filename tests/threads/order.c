/* Tells ThreadSanitizer what it cannot see in gRPC, GLib and the OpenSSL that gRPC drives: they are not
 * instrumented, and lock by futex.
 *
 * Suppressing every report with their frames in it would hide real races in the handlers that they call. So
 * only their own accesses are ignored, and the linker's --wrap adds the order that their functions promise.
 */
#include <glib.h>
#include <grpc/grpc.h>
#include <sanitizer/tsan_interface.h>

const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void) {
    return "called_from_lib:libgrpc.so\ncalled_from_lib:libgpr.so\ncalled_from_lib:libglib-2.0.so\n"
           "called_from_lib:libssl.so\ncalled_from_lib:libcrypto.so\nrace:libabsl_\n"
           "called_from_lib:libabsl_cord.so\ncalled_from_lib:libabsl_strings.so\n"
           /* Aravis hands frames over through a GLib queue, and its fake camera guards none of its registers.
            */
           "race:grab_aravis\nrace:arv_fake_camera_\n";
}

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name

/* What was written before an operation was started is visible to the thread that is handed its tag. */
WRAP(grpc_call_start_batch);
grpc_call_error __wrap_grpc_call_start_batch(grpc_call *call, const grpc_op *operations, size_t count,
                                             void *tag, void *reserved) {
    __tsan_release(tag);
    return __real_grpc_call_start_batch(call, operations, count, tag, reserved);
}

WRAP(grpc_server_request_call);
grpc_call_error __wrap_grpc_server_request_call(grpc_server *server, grpc_call **call,
                                                grpc_call_details *details, grpc_metadata_array *metadata,
                                                grpc_completion_queue *bound, grpc_completion_queue *notified,
                                                void *tag) {
    __tsan_release(tag);
    return __real_grpc_server_request_call(server, call, details, metadata, bound, notified, tag);
}

WRAP(grpc_server_shutdown_and_notify);
void __wrap_grpc_server_shutdown_and_notify(grpc_server *server, grpc_completion_queue *queue, void *tag) {
    __tsan_release(tag);
    __real_grpc_server_shutdown_and_notify(server, queue, tag);
}

WRAP(grpc_completion_queue_next);
grpc_event __wrap_grpc_completion_queue_next(grpc_completion_queue *queue, gpr_timespec deadline,
                                             void *reserved) {
    grpc_event event = __real_grpc_completion_queue_next(queue, deadline, reserved);
    if (event.type == GRPC_OP_COMPLETE)
        __tsan_acquire(event.tag);
    return event;
}

/* Whoever drops the last reference sees what every other holder did. */
static _Thread_local GDestroyNotify clear_box;

static void clear_in_order(void *box) {
    __tsan_acquire(box);
    clear_box(box);
}

WRAP(g_atomic_rc_box_release_full);
void __wrap_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear) {
    __tsan_release(box);
    clear_box = clear;
    __real_g_atomic_rc_box_release_full(box, clear_in_order);
}
