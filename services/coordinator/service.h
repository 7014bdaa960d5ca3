/* The coordinator: the public API. */
#pragma once

#include "common/rpc/server.h"

extern const vg_service vg_coordinator_service;
