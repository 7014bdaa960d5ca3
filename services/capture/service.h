/* The capture service: frames from the configured cameras. */
#pragma once

#include "common/rpc/server.h"

extern const vg_service vg_capture_service;
