#include "cli/shell/process.h"

#include <cblas.h>
#include <locale.h>
#include <malloc.h>
#include <openssl/crypto.h>
#include <sodium.h>

/* OpenBLAS exports this, and has no header for it. */
int blas_thread_shutdown_(void);

vg_status vg_process_start(void) {
    /* Arguments are UTF-8 whatever the locale says, and numbers keep their decimal point. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A write to a closed Redis connection would otherwise end the process. */
    signal(SIGPIPE, SIG_IGN);
    /* gRPC's threads outlive main, so OpenSSL must not free its state at exit. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    if (sodium_init() < 0)
        return vg_fail(VG_INTERNAL, "libsodium cannot start: the system has no source of randomness");
    if (openblas_get_parallel() != OPENBLAS_THREAD)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "this OpenBLAS is not safe under threads: install libopenblas0-pthread");
    /* We split work over threads ourselves, and results then do not depend on the processor count. */
    openblas_set_num_threads(1);
    /* Its pool would spin for nothing, and would take the signals that a service waits for. */
    blas_thread_shutdown_();
    /* By default each image's memory would go back to the kernel, and be faulted in again for the next. */
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    return vg_ok();
}

sigset_t vg_hold_stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signals;
}

vg_status vg_check_interruption(void) {
    sigset_t pending;
    sigpending(&pending);
    bool stop =
        sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP);
    return stop ? vg_fail(VG_CANCELLED, "interrupted") : vg_ok();
}
