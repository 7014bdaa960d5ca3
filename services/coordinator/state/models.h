/* Model files in the store, from where they reach the workers. */
#pragma once

#include "common/model/model.h"
#include "services/coordinator/state/work.h"

/* Checks that the bytes are a model of this kind. The arena keeps the model. */
VG_MUST_USE vg_status vg_model_of_field(vg_arena *arena, ProtobufCBinaryData file, const char *kind,
                                        vg_model **model);

/* Storing one that is there already does nothing. */
VG_MUST_USE vg_status vg_model_store(vg_work *work, const vg_model *model);
VG_MUST_USE vg_status vg_model_fetch(vg_work *work, const char *id, vg_span *file);

/* A model that neither the site nor a sensor names any longer, or NULL. */
VG_MUST_USE vg_status vg_model_find_unused(vg_work *work, const char **id);

/* Deletes a batch of its templates, or the model itself once they are gone. */
VG_MUST_USE vg_status vg_model_discard(vg_work *work, const char *id);
