/* Sound data for the targets to spoil: one synthetic hand at each step of its way, and small models. */
#pragma once

#include "services/feature/extractor.h"
#include "services/preprocess/palm.h"
#include "tests/fuzz/fuzz.h"

typedef struct {
    vg_image frame, texture;
    vg_palm palm;
    vg_model *projection;
    vg_extractor *extractor;
    GBytes *crop, *template;
} vg_fuzz_samples;

/* Made at the first call, and never freed. */
const vg_fuzz_samples *vg_sample(void);

/* A liveness model of this design for the sample's frames, trained on noise. The caller unrefs it. */
GBytes *vg_sample_liveness(const char *design, bool fingerprint);

/* Scores a template against another, each in both roles. A score that is not finite is a finding. */
vg_status vg_try_templates(vg_model *projection, GBytes *template, GBytes *other);
