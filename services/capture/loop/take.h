/* One capture, from waiting for a hand to the finished frame. */
#pragma once

#include "services/capture/loop/rig.h"

/* The order's `check` is set. The lights may be left on. */
VG_MUST_USE vg_status vg_take(vg_rig *rig, const vg_capture_order *order, vg_capture *capture);
