/* The SDSPCA-NPE paper's own test: 100 palms of six images. Four of each train the projection, and the other
 * two are compared, every one with every other. It tests on the palms that it trained on, and half of its
 * genuine trials are of an image with itself, so it flatters. */
#pragma once

#include "cli/palm_set/palm_set.h"
#include "services/feature/training.h"

typedef struct {
    size_t palms, genuine, impostor; /* the pairs are ordered, and `genuine` counts the self pairs too */
    double eer_with_self_pairs, eer; /* shares */
} vg_paper_result;

/* Takes the first 100 palms that have six images, or as many as there are. An image that is not acquired
 * fails its genuine trials. */
VG_MUST_USE vg_status vg_paper_protocol_run(const vg_palm_set *set, bool ready_cut,
                                            vg_training_options options, const vg_progress *progress,
                                            vg_paper_result *result);
