/* Choosing branches, their weights and the SVM's settings by cross-validation. */
#pragma once

#include "services/liveness/corpus.h"

typedef struct {
    vg_design design;
    float weights[VG_MAX_BRANCHES]; /* of each branch's distance; their sum is the kernel's gamma */
    double cost;                    /* the SVM's C */
} vg_recipe;

/* Equal weights and the usual SVM settings. */
vg_recipe vg_recipe_of(const vg_design *design);

/* Tries one change after another, and keeps those that validate clearly better and stay fast enough. */
VG_MUST_USE vg_status vg_recipe_improve(const vg_corpus *corpus, vg_modality modality, vg_recipe *recipe);
