/* The matcher service: comparison and search over the enrolled palms. */
#pragma once

#include "common/rpc/server.h"

extern const vg_service vg_matcher_service;
