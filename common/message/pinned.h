/* A worker's models. Each request pins the one it needs by hash, so replicas cannot disagree. */
#pragma once

#include "common/message/message.h"
#include "common/model/model.h"

typedef struct vg_pinned_models vg_pinned_models;

/* `prepare` turns a model of this kind into what the worker runs, and `release` frees that. */
vg_pinned_models *vg_pinned_models_new(const char *kind,
                                       vg_status (*prepare)(vg_model *model, void **prepared),
                                       GDestroyNotify release);
void vg_pinned_models_free(vg_pinned_models *models);

/* The prepared model, valid while the arena lives. VG_NOT_FOUND asks for the pin again, with its file. */
VG_MUST_USE vg_status vg_pinned_model(vg_pinned_models *models, vg_arena *arena, const PbModelPin *pin,
                                      const void **prepared);
