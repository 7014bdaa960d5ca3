/* The shape of a Phase-PCANet, and its one-line spelling, which the command line and the model file share.
 *
 *   [whole] [patches=N | blocks=N] PATH:CODING:SIDE:FILTERS[:STAGES]...
 *
 * "whole local:contrast:7:3,4 global:contrast:7:3,4" is the published network. */
#pragma once

#include "common/base/status.h"

enum {
    VG_MAX_BRANCHES = 8,
    VG_MAX_STAGES = 4,
    VG_MAX_FILTERS = 12, /* in one stage */
    VG_MAX_FILTER_SIDE = 15,
    VG_MAX_GRID = 6,
    VG_INTRA_CODES = 256,
    VG_INTER_CODES = 8,
    VG_GRADES = 4,
};

typedef enum {
    VG_MODALITY_PALM,
    VG_MODALITY_FINGERPRINT,
} vg_modality;

const char *vg_modality_name(vg_modality modality);
VG_MUST_USE vg_status vg_modality_named(const char *name, vg_modality *modality);

/* What the first stage filters. */
typedef enum {
    VG_PATH_GREY,
    VG_PATH_LOCAL_PHASE,
    VG_PATH_GLOBAL_PHASE,
} vg_path;

/* How the responses of one map to a stage's filters are counted. */
typedef enum {
    VG_CODING_SIGN,     /* one bit from each filter, as in the first PCANet */
    VG_CODING_GRADED,   /* those bits, jointly with the strength of the finer responses */
    VG_CODING_CONTRAST, /* for each filter, the paper's intra-channel code jointly with its inter-channel one
                         */
} vg_coding;

/* One cascade of filters over one path. */
typedef struct {
    vg_path path;
    vg_coding coding;
    int side, stages;
    int filters[VG_MAX_STAGES];
    bool counted[VG_MAX_STAGES]; /* which stages' histograms are fused; always the last */
} vg_branch;

typedef struct {
    bool whole;   /* count a fingerprint's background too */
    int grid;     /* the counted area is cut into grid x grid cells of equal area */
    bool patches; /* each cell is judged alone and the scores averaged; otherwise their histograms are joined
                   */
    int count;
    vg_branch branches[VG_MAX_BRANCHES];
} vg_design;

/* Checks every limit, so that what it returns is safe to run. */
VG_MUST_USE vg_status vg_design_parse(const char *text, vg_design *design);
/* The caller frees the text. */
char *vg_design_text(const vg_design *design);

/* How many feature vectors an image gives, and how long a branch's part of each is. */
int vg_design_patches(const vg_design *design);
size_t vg_design_length(const vg_design *design, const vg_branch *branch);

/* The bins that one input map of a stage fills, and those of all counted stages, for one cell. */
size_t vg_stage_bins(const vg_branch *branch, int stage);
size_t vg_branch_bins(const vg_branch *branch);

/* How many maps enter a stage. */
size_t vg_stage_inputs(const vg_branch *branch, int stage);

/* A branch's learned parameters are, stage by stage, its filters and then the limits between its grades. This
 * is where a stage's begin; for stage == branch->stages, how many there are. */
size_t vg_stage_parameters(const vg_branch *branch, int stage);

/* Rough nanoseconds for each pixel. A formula, not a timing, so that a search that weighs it repeats. */
double vg_branch_cost(const vg_branch *branch);
