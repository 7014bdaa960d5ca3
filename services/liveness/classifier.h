/* Everything that a trained model holds, and its form in a model file. */
#pragma once

#include "common/model/model.h"
#include "services/liveness/design.h"

/* A feature x enters the kernel as (x - mean) x scale. The scale includes the branch's weight and the
 * kernel's width, so the kernel is exp(-|a - b|^2) over all branches. */
typedef struct {
    const float *parameters, *mean, *scale;
    const int8_t
        *vectors; /* a row for each feature and a column for each support vector, in units of its step */
    const float *steps;
} vg_trained_branch;

/* It owns none of the arrays. */
typedef struct {
    vg_modality modality;
    int width, height; /* of the sensor's frames; 0 for any */
    vg_design design;
    vg_trained_branch branches[VG_MAX_BRANCHES];
    size_t support_vectors;
    const float *coefficients;
    double slope, offset; /* the log odds of being live are slope x (the sum over support vectors) + offset */
    double threshold;     /* the least chance of being live that passes */
    /* An SVM says nothing sound far from its data. An image whose patches lie further than this from the
     * live mean, in squared distance on average, never passes. 0 sets no limit. */
    double strangest;
} vg_classifier;

/* Adds the classifier's own fields to `about`, and returns the file's bytes, which the caller unrefs. */
GBytes *vg_classifier_pack(const vg_classifier *classifier, json_t *about);

/* Checks every field. The arrays live as long as the model. */
VG_MUST_USE vg_status vg_classifier_unpack(const vg_model *model, vg_classifier *classifier);
