/* Training a liveness model: filters, an SVM on their histograms, calibration and a threshold. */
#pragma once

#include "common/base/parallel.h"
#include "common/image/image.h"
#include "services/liveness/design.h"

#include <jansson.h>

typedef struct {
    vg_view image; /* as vg_detect takes it */
    bool live;
    /* A person, a finger or a fake, which validation keeps on one side. Groups are numbered from 0, and those
     * with close numbers mostly stay together too, since they were often recorded together. */
    uint32_t group;
    /* Made to be hard, not to be typical: it is learned from, but sets neither the threshold nor the figures.
     */
    bool augmented;
} vg_liveness_sample;

typedef struct {
    vg_modality modality;
    int width, height; /* of the sensor's frames; 0 to accept any */
    vg_design design;
    bool search;  /* start from that design, and keep whichever changes validate better */
    double bpcer; /* the share of live presentations to reject; 0 leaves the decision to the bare SVM */
    uint64_t seed;
} vg_liveness_settings;

/* Sets the design and search of "default", "quick" (the same without the search) or "paper", for
 * settings->modality, and its usual BPCER. */
VG_MUST_USE vg_status vg_liveness_preset(const char *name, vg_liveness_settings *settings);

/* `about` must hold "sensor", "attacks" and "simulated"; the settings chosen and the validation figures are
 * added to it. Samples with too little foreground are passed over. The caller unrefs *model_file. */
VG_MUST_USE vg_status vg_liveness_train(const vg_liveness_sample *samples, size_t count,
                                        const vg_liveness_settings *settings, json_t *about,
                                        const vg_progress *progress, GBytes **model_file);
