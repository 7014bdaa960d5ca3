/* The work of `veingate train liveness`: from a folder of recordings to a model file. */
#pragma once

#include "common/base/parallel.h"

#include <stdint.h>

/* All zeros gives the defaults. */
typedef struct {
    const char *preset;   /* "default", "quick" or "paper" */
    const char *network;  /* a design's spelling, in place of the preset's; there is then no search */
    const char *modality; /* "palm" or "fingerprint"; told from the images if NULL */
    const char *sensor;   /* a name to record */
    const char *attacks;  /* the only kinds to train on, with commas */
    double bpcer_pct;     /* the target; the modality's usual one if 0 */
    gboolean simulate;    /* add simulated attacks to the recorded ones; palms without any always get them */
    gboolean any_size;    /* the frames may differ in size, and the model takes any */
    uint64_t seed;
    const char *pattern; /* picks the palm out of the names in a flat folder of live images */
} vg_liveness_options;

/* The caller unrefs *model_file. */
VG_MUST_USE vg_status vg_liveness_train_folder(const char *folder, const vg_liveness_options *options,
                                               const vg_progress *progress, GBytes **model_file);
