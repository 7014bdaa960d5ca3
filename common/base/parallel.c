#include "common/base/parallel.h"

#include <pthread.h>
#include <sched.h>

typedef struct {
    vg_status (*step)(void *context, size_t index);
    void *context;
    const vg_progress *progress;
    const char *stage;
    pthread_mutex_t lock;
    size_t count, next, done, failed_index;
    vg_status failure;
} loop;

static void *take_steps(void *shared) {
    loop *work = shared;
    pthread_mutex_lock(&work->lock);
    while (work->next < work->count && work->failure.code == VG_OK) {
        size_t index = work->next++;
        pthread_mutex_unlock(&work->lock);
        vg_status status = work->step(work->context, index);
        pthread_mutex_lock(&work->lock);
        if (status.code != VG_OK && index < work->failed_index) {
            work->failure = status;
            work->failed_index = index;
        }
        vg_progress_report(work->progress, work->stage, ++work->done, work->count);
    }
    pthread_mutex_unlock(&work->lock);
    return NULL;
}

size_t vg_processor_count(void) {
    /* GLib's count ignores the affinity mask, which is what a container or taskset restricts. */
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);
}

vg_status vg_parallel_for(size_t count, vg_status (*step)(void *context, size_t index), void *context,
                          const vg_progress *progress, const char *stage) {
    loop work = {step, context, progress, stage, PTHREAD_MUTEX_INITIALIZER, count, .failed_index = count};
    size_t threads = MIN(vg_processor_count(), count);
    g_autofree GThread **helpers = g_new(GThread *, threads);
    for (size_t i = 1; i < threads; i++)
        helpers[i] = g_thread_new("parallel", take_steps, &work);
    take_steps(&work);
    for (size_t i = 1; i < threads; i++)
        g_thread_join(helpers[i]);
    return work.failure;
}
