/* A thread that does background work at intervals, or sooner when woken. */
#pragma once

#include <stdbool.h>

typedef struct vg_ticker vg_ticker;

/* `work` returns true to be called again at once. It should do little in a call, since stopping waits for it.
 */
vg_ticker *vg_ticker_start(const char *name, int interval_ms, bool (*work)(void *context), void *context);
void vg_ticker_wake(vg_ticker *ticker);

/* Waits for the thread and frees the ticker. NULL is fine. */
void vg_ticker_stop(vg_ticker *ticker);
