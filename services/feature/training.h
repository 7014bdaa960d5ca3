/* Training a projection model: fit on some palms, choose settings on others, calibrate on others again. */
#pragma once

#include "services/feature/fitting.h"

enum {
    VG_TRAINING_FEWEST_PALMS = 30, /* with two images or more each */
    VG_TRAINING_MOST_ROIS = 5300,  /* of a larger set, a sample of whole palms is used */
};

typedef struct {
    vg_match_preset preset;
    vg_sdspca_settings subspace; /* an alpha, beta or delta of NAN is chosen by validation */
    /* False fits on every palm, takes 1 for NAN and keeps the built-in calibration. That is for palms that
     * say nothing about real error rates, and for the paper's protocol. */
    bool hold_out;
} vg_training_options;

vg_training_options vg_training_defaults(void);

/* Which of these captures training would use, as an array of size_t that goes palm by palm. A caller with a
 * large set need load only those. The caller unrefs it. */
GArray *vg_training_sample(const uint32_t *palms, size_t count);

/* Trains, validates and calibrates; palms[i] labels rois[i]. Too little data is VG_INVALID_ARGUMENT. The
 * caller unrefs *model_file, whose "about" records the settings and the counts. */
VG_MUST_USE vg_status vg_projection_train(const vg_roi *rois, const uint32_t *palms, size_t count,
                                          const vg_training_options *options, const vg_progress *progress,
                                          GBytes **model_file);
