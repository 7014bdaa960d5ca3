/* The preprocess service: from frames to the palm's ROI, texture and crop. */
#pragma once

#include "common/rpc/server.h"

extern const vg_service vg_preprocess_service;
