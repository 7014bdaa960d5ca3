/* The projection that a new site starts with. The build trains it on synthetic hands and embeds it. */
#pragma once

#include "common/model/model.h"

/* The caller unrefs *model. */
VG_MUST_USE vg_status vg_first_projection(vg_model **model);

/* The projection in this file, or the first one if `path` is NULL. */
VG_MUST_USE vg_status vg_projection_or_first(const char *path, vg_model **model);
