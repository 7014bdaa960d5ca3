/* The liveness service: verdicts by the model that each request pins. */
#pragma once

#include "common/rpc/server.h"

extern const vg_service vg_liveness_service;
