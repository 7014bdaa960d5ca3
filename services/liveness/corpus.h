/* The training images as cross-validation sees them: in folds, and cut into patches. */
#pragma once

#include "services/liveness/network.h"
#include "services/liveness/training.h"

enum {
    VG_FOLDS = 5
};

/* Each patch of each image is a row. Rows take one patch from every image, then a second from each, and so
 * on, so the first rows are always a fair sample of them all. */
typedef struct {
    size_t images, patches;
    vg_specimen *specimens; /* these four are by image, in a shuffled order */
    bool *live, *augmented;
    int *folds;
    uint64_t seed;
    const vg_progress *progress;
} vg_corpus;

/* Fails unless every fold leaves both classes to train on. It borrows the samples' pixels. */
VG_MUST_USE vg_status vg_corpus_gather(const vg_liveness_sample *samples, size_t count,
                                       const vg_liveness_settings *settings, const vg_progress *progress,
                                       vg_corpus *corpus);
void vg_corpus_clear(vg_corpus *corpus);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_corpus, vg_corpus_clear)

static inline size_t vg_corpus_rows(const vg_corpus *corpus) {
    return corpus->images * corpus->patches;
}

static inline size_t vg_corpus_image(const vg_corpus *corpus, size_t row) {
    return row % corpus->images;
}

static inline size_t vg_corpus_patch(const vg_corpus *corpus, size_t row) {
    return (row / corpus->images + vg_corpus_image(corpus, row)) % corpus->patches;
}
