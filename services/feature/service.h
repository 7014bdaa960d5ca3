/* The feature service: templates from ROIs, and projections from a site's enrolments. */
#pragma once

#include "common/rpc/server.h"

extern const vg_service vg_feature_service;
