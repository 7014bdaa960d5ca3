/* The state of the whole process: its libraries and its signals. */
#pragma once

#include "common/base/status.h"

#include <signal.h>

/* Readies the libraries. Every program calls it first. */
VG_MUST_USE vg_status vg_process_start(void);

/* Blocks SIGTERM, SIGINT and SIGHUP, to be taken by sigwait or vg_check_interruption instead, and returns
 * them. Call it before starting a thread. */
sigset_t vg_hold_stop_signals(void);

/* Fails once one of those has come. */
VG_MUST_USE vg_status vg_check_interruption(void);
