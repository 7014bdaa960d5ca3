#include "cli/liveness/trials.h"

#include "common/base/random.h"
#include "common/image/codec.h"

vg_status vg_trial_frame(const vg_trials *trials, const vg_trial *trial, vg_image *frame) {
    if (!trial->made)
        return vg_image_read(trial->recording->path, frame);
    g_auto(vg_image) live = {0};
    VG_TRY(vg_image_read(trial->recording->path, &live));
    /* The streams count down, and training's up, so no printer or screen here was trained on. */
    size_t file = (size_t)(trial->recording - vg_recording_at(&trials->recordings, 0));
    vg_random random = vg_random_seeded(trials->seed, ~(file * VG_SPOOF_KINDS + trial->made_as));
    uint64_t seed = vg_random_next(&random);
    g_auto(vg_image) attack = vg_spoof_simulate(vg_image_view(&live), trial->made_as, seed);
    *frame = vg_spoof_compress(vg_image_view(&attack), seed);
    return vg_ok();
}

static vg_status run_trial(void *context, size_t index) {
    const vg_trials *trials = context;
    vg_trial *trial = &trials->all[index];
    g_auto(vg_image) frame = {0};
    VG_TRY(vg_trial_frame(trials, trial, &frame));
    g_auto(vg_image) evidence =
        vg_capture_evidence(vg_image_view(&frame), vg_detector_modality(trials->detector));
    if (trials->any_size) {
        trial->result = vg_detect_any_size(trials->detector, vg_image_view(&evidence));
    } else {
        vg_status status =
            vg_detect(trials->detector, vg_image_view(&evidence), frame.width, frame.height, &trial->result);
        if (status.code != VG_OK)
            return vg_fail(status.code, "%s, or pass --any-size to measure across sensors: %s",
                           status.message, trial->recording->path);
    }
    trial->judged = trial->result.advice == VG_ADVICE_NONE;
    return vg_ok();
}

static vg_status check_judged(const vg_trials *trials) {
    size_t judged[2] = {0};
    for (size_t i = 0; i < trials->count; i++)
        judged[!trials->all[i].kind] += trials->all[i].judged;
    if (!judged[true] || !judged[false])
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the model is for a %s, and no %s image shows one: check --model and the folder",
                       vg_modality_name(vg_detector_modality(trials->detector)),
                       judged[true] ? "attack" : "live");
    return vg_ok();
}

vg_status vg_trials_run(vg_trials *trials, const char *folder, const char *kinds,
                        const vg_progress *progress) {
    const vg_recordings *recordings = &trials->recordings;
    VG_TRY(vg_recordings_list(folder, trials->pattern, kinds, &trials->recordings));
    vg_spoof_kinds made = {0};
    if (!recordings->has_attacks && vg_detector_modality(trials->detector) == VG_MODALITY_FINGERPRINT)
        return vg_within("the model is for fingerprints", vg_no_fake_fingers(folder));
    if (!recordings->has_attacks)
        VG_TRY(vg_spoof_kinds_named(kinds, &made));
    trials->all = g_new(vg_trial, recordings->files->len * (1 + made.count));
    for (size_t file = 0; file < recordings->files->len; file++)
        trials->all[trials->count++] =
            (vg_trial){vg_recording_at(recordings, file), vg_recording_at(recordings, file)->kind};
    for (size_t i = 0; i < made.count * recordings->live; i++) {
        vg_spoof_kind kind = made.kinds[i / recordings->live];
        trials->all[trials->count++] = (vg_trial){vg_recording_at(recordings, i % recordings->live),
                                                  g_intern_static_string(vg_spoof_name(kind)), true, kind};
    }
    VG_TRY(vg_parallel_for(trials->count, run_trial, trials, progress, "judging"));
    return check_judged(trials);
}

void vg_trials_clear(vg_trials *trials) {
    vg_recordings_clear(&trials->recordings);
    g_clear_pointer(&trials->all, g_free);
}
