#include "cli/sandbox/crowd.h"

#include "cli/first_model/first_model.h"
#include "cli/sandbox/sandbox.h"
#include "cli/shell/process.h"
#include "services/capture/synthetic_hand.h"
#include "services/coordinator/state/palms.h"
#include "services/feature/extractor.h"
#include "services/feature/training.h"
#include "services/preprocess/crop.h"

enum {
    PALMS = 40,
    SAMPLES = 3,
    FIRST_PERSON = 5000,
    SUBJECTS_A_TRANSACTION = 500
};

typedef struct {
    vg_new_sample samples[PALMS * SAMPLES];
    vg_roi rois[PALMS * SAMPLES];
    uint32_t labels[PALMS * SAMPLES];
} pool;

static vg_status draw_pool(vg_arena *arena, bool crops, pool *palms) {
    g_autoptr(vg_model) model = NULL;
    g_autoptr(vg_extractor) extractor = NULL;
    VG_TRY(vg_first_projection(&model));
    VG_TRY(vg_extractor_new(model, &extractor));
    for (size_t i = 0; i < G_N_ELEMENTS(palms->samples); i++) {
        g_auto(vg_image) frame = vg_hand_draw(&(vg_hand_scene){FIRST_PERSON + i / SAMPLES, i});
        vg_palm palm;
        GBytes *made = NULL;
        vg_palm_find(vg_image_view(&frame), VG_ROI_DEFAULT, &palm);
        if (palm.advice || vg_extract(extractor, &palm.roi, &made))
            return vg_fail(VG_INTERNAL, "a synthetic hand was not recognised as one");
        ProtobufCBinaryData crop = crops
                                       ? vg_field_of_bytes(arena, vg_crop_pack(vg_image_view(&frame), &palm))
                                       : (ProtobufCBinaryData){0};
        palms->samples[i] =
            (vg_new_sample){vg_new(arena, PbSample), vg_span_of_field(crop), vg_field_of_bytes(arena, made)};
        palms->rois[i] = palm.roi;
        palms->labels[i] = (uint32_t)(i / SAMPLES);
    }
    return vg_ok();
}

static vg_status add_filler(vg_work *work, size_t number, const pool *palms) {
    PbSubject *record = vg_new(work->arena, PbSubject);
    PbBadge *badge = vg_new(work->arena, PbBadge);
    badge->number = number;
    record->name = vg_arena_printf(work->arena, "filler-%zu", number);
    vg_append(work->arena, record, badges, badge);
    vg_append(work->arena, record, groups,
              vg_arena_printf(work->arena, "group-%zu", number % VG_CROWD_GROUPS));
    vg_subject *subject = NULL;
    VG_TRY(vg_subject_save(work, &subject, record));
    return vg_palm_add(work, subject, PB_HAND_RIGHT, palms->samples + number % PALMS * SAMPLES, SAMPLES);
}

vg_status vg_crowd_fill(const vg_config *config, size_t count, bool crops, const vg_progress *progress,
                        GBytes **other_model) {
    g_autoptr(vg_arena) kept = vg_arena_new();
    pool *palms = vg_arena_array(kept, pool, 1);
    VG_TRY(draw_pool(kept, crops, palms));
    g_autoptr(vg_site) site = NULL;
    VG_TRY(vg_site_open(config, config->store, VG_WRITE, &site));
    for (size_t done = 0; done < count;) {
        g_autoptr(vg_arena) arena = vg_arena_new();
        g_auto(vg_work) work = {site, arena, VG_SYSTEM_CALLER};
        VG_TRY(vg_work_begin(&work, VG_WRITE));
        for (size_t end = MIN(count, done + SUBJECTS_A_TRANSACTION); done < end; done++)
            VG_TRY(add_filler(&work, done, palms));
        VG_TRY(vg_work_commit(&work));
        vg_progress_report(progress, "filling the store", done, count);
        VG_TRY(vg_check_interruption());
    }
    vg_training_options options = vg_training_defaults();
    return vg_projection_train(palms->rois, palms->labels, G_N_ELEMENTS(palms->rois), &options, NULL,
                               other_model);
}
