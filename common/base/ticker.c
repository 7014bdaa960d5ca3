#include "common/base/ticker.h"

#include "common/base/lock.h"

struct vg_ticker {
    bool (*work)(void *context);
    void *context;
    int interval_ms;
    GThread *thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool woken, stopping;
};

static bool await_turn(vg_ticker *ticker, bool at_once) {
    VG_HOLD(&ticker->lock);
    gint64 due = g_get_monotonic_time() + ticker->interval_ms * (gint64)1000;
    while (!at_once && !ticker->woken && !ticker->stopping)
        at_once = !vg_wait_until(&ticker->changed, &ticker->lock, due);
    ticker->woken = false;
    return !ticker->stopping;
}

static void *tick(void *pointer) {
    vg_ticker *ticker = pointer;
    for (bool again = true; await_turn(ticker, again);)
        again = ticker->work(ticker->context);
    return NULL;
}

vg_ticker *vg_ticker_start(const char *name, int interval_ms, bool (*work)(void *context), void *context) {
    vg_ticker *ticker = g_new(vg_ticker, 1);
    *ticker =
        (vg_ticker){work, context, interval_ms, NULL, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    ticker->thread = g_thread_new(name, tick, ticker);
    return ticker;
}

static void raise_flag(vg_ticker *ticker, bool *flag) {
    VG_HOLD(&ticker->lock);
    *flag = true;
    pthread_cond_signal(&ticker->changed);
}

void vg_ticker_wake(vg_ticker *ticker) {
    raise_flag(ticker, &ticker->woken);
}

void vg_ticker_stop(vg_ticker *ticker) {
    if (!ticker)
        return;
    raise_flag(ticker, &ticker->stopping);
    g_thread_join(ticker->thread);
    g_free(ticker);
}
