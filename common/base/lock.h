/* Locks that are held to the end of a block, however it is left. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

static inline void vg_release_mutex(pthread_mutex_t **held) {
    pthread_mutex_unlock(*held);
}

#define VG_HOLD(mutex)                                                                                       \
    __attribute__((cleanup(vg_release_mutex), unused)) pthread_mutex_t *G_PASTE(held_, __LINE__) =           \
        (pthread_mutex_lock(mutex), (mutex))

/* Waits on the monotonic clock (g_get_monotonic_time). False once the time has come. */
static inline bool vg_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, gint64 time_us) {
    struct timespec until = {time_us / G_USEC_PER_SEC, time_us % G_USEC_PER_SEC * 1000};
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until) == 0;
}
