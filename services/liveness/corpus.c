#include "services/liveness/corpus.h"

#include "common/base/random.h"

typedef struct {
    size_t members[2]; /* by class: attacks, then live */
    int fold;
} group;

/* Cuts the groups that hold live images into runs of about equal size, and then likewise the others. */
static void deal_folds(group *groups, size_t count) {
    size_t totals[2] = {0}, passed[2] = {0};
    for (size_t i = 0; i < count; i++) {
        bool live = groups[i].members[true];
        totals[live] += groups[i].members[live];
    }
    for (size_t i = 0; i < count; i++) {
        bool live = groups[i].members[true];
        size_t size = groups[i].members[live];
        groups[i].fold = size ? (int)(VG_FOLDS * (passed[live] + size / 2) / totals[live]) : 0;
        passed[live] += size;
    }
}

static vg_status check_classes(const vg_corpus *corpus) {
    for (int live = 0; live < 2; live++) {
        unsigned folds = 0;
        for (size_t i = 0; i < corpus->images; i++)
            folds |= (unsigned)(corpus->live[i] == live) << corpus->folds[i];
        const char *name = live ? "live" : "attack";
        if (!folds)
            return vg_fail(VG_INVALID_ARGUMENT,
                           "no %s image has enough foreground to learn from, and training needs both "
                           "classes: check the images, and --modality",
                           name);
        if (!(folds & (folds - 1)))
            return vg_fail(VG_INVALID_ARGUMENT,
                           "the %s images are all of one person, finger or fake, which leaves none to "
                           "validate on: record more",
                           name);
    }
    return vg_ok();
}

static size_t *shuffled(size_t count, uint64_t seed) {
    size_t *order = g_new0(size_t, count);
    vg_random random = vg_random_seeded(seed, 1);
    for (size_t i = 0; i < count; i++) {
        size_t other = vg_random_below(&random, (uint32_t)i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

vg_status vg_corpus_gather(const vg_liveness_sample *samples, size_t count,
                           const vg_liveness_settings *settings, const vg_progress *progress,
                           vg_corpus *corpus) {
    *corpus = (vg_corpus){0,
                          (size_t)vg_design_patches(&settings->design),
                          g_new(vg_specimen, count),
                          g_new(bool, count),
                          g_new(bool, count),
                          g_new(int, count),
                          settings->seed,
                          progress};
    size_t group_count = 1;
    for (size_t i = 0; i < count; i++)
        group_count = MAX(group_count, (size_t)samples[i].group + 1);
    g_autofree group *groups = g_new0(group, group_count);
    g_autofree uint32_t *group_of = g_new0(uint32_t, count);
    g_autofree size_t *order = shuffled(count, settings->seed);
    for (size_t i = 0; i < count; i++) {
        const vg_liveness_sample *sample = &samples[order[i]];
        vg_specimen specimen = {sample->image};
        if (!vg_foreground_find(sample->image, settings->modality, &settings->design, &specimen.foreground))
            continue;
        groups[sample->group].members[sample->live]++;
        group_of[corpus->images] = sample->group;
        corpus->live[corpus->images] = sample->live;
        corpus->augmented[corpus->images] = sample->augmented;
        corpus->specimens[corpus->images++] = specimen;
    }
    deal_folds(groups, group_count);
    for (size_t i = 0; i < corpus->images; i++)
        corpus->folds[i] = groups[group_of[i]].fold;
    return check_classes(corpus);
}

void vg_corpus_clear(vg_corpus *corpus) {
    for (size_t i = 0; i < corpus->images; i++)
        vg_foreground_clear(&corpus->specimens[i].foreground);
    g_free(corpus->specimens);
    g_free(corpus->live);
    g_free(corpus->augmented);
    g_free(corpus->folds);
    *corpus = (vg_corpus){0};
}
