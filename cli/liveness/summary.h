/* A liveness model in a few sentences. */
#pragma once

#include "common/model/model.h"

/* For a model that was just trained, or that vg_detector_new has accepted. The caller frees the text. */
char *vg_liveness_summary(const vg_model *model);
