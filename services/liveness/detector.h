/* Judging whether an image shows living skin, by a trained Phase-PCANet and its SVM. */
#pragma once

#include "common/hand/advice.h"
#include "common/image/image.h"
#include "common/model/model.h"
#include "services/liveness/design.h"

/* The kind of model. Its `about` has "sensor" (text, perhaps empty), "modality" ("palm" or "fingerprint"),
 * "attacks" (the kinds trained on, as text) and "simulated" (true if any of them was). */

/* Immutable, so threads may share one. */
typedef struct vg_detector vg_detector;

/* Checks every field of the model, and keeps its own reference to it. */
VG_MUST_USE vg_status vg_detector_new(vg_model *model, vg_detector **detector);
void vg_detector_free(vg_detector *detector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_detector, vg_detector_free)

vg_modality vg_detector_modality(const vg_detector *detector);

typedef struct {
    bool live;               /* the score reaches the threshold; never true with advice */
    double score, threshold; /* the chance of being live, were live and attack equally likely beforehand */
    vg_advice advice;        /* set if there is too little foreground to judge */
} vg_liveness;

/* `image` is vg_palm_texture's output, or a whole fingerprint image. A frame of another size than the model
 * was trained on comes from another sensor, and fails with VG_FAILED_PRECONDITION. */
VG_MUST_USE vg_status vg_detect(const vg_detector *detector, vg_view image, int frame_width, int frame_height,
                                vg_liveness *result);

/* The same for an image of any sensor, to measure how well a model carries over. */
vg_liveness vg_detect_any_size(const vg_detector *detector, vg_view image);
