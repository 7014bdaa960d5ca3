#include "cli/liveness/captures.h"

#include "common/image/codec.h"
#include "services/liveness/foreground.h"
#include "services/preprocess/palm.h"

static vg_image cut_palm(vg_view frame) {
    vg_palm palm;
    vg_palm_find(frame, VG_ROI_DEFAULT, &palm);
    return palm.advice == VG_ADVICE_NONE ? vg_palm_texture(frame, &palm) : (vg_image){0};
}

vg_image vg_capture_evidence(vg_view frame, vg_modality modality) {
    vg_image evidence = modality == VG_MODALITY_PALM ? cut_palm(frame) : vg_image_copy(frame);
    g_auto(vg_foreground) foreground = {0};
    if (!vg_foreground_find(vg_image_view(&evidence), modality, &(vg_design){.grid = 1}, &foreground))
        vg_image_clear(&evidence);
    return evidence;
}

static bool shows(vg_view frame, vg_modality modality) {
    g_auto(vg_image) evidence = vg_capture_evidence(frame, modality);
    return evidence.pixels;
}

vg_status vg_capture_modality(const char *name, const vg_recordings *recordings, vg_modality *modality) {
    if (name)
        return vg_modality_named(name, modality);
    size_t looked = MIN(recordings->live, 9), palms = 0, prints = 0;
    for (size_t i = 0; i < looked; i++) {
        g_auto(vg_image) frame = {0};
        VG_TRY(vg_image_read(vg_recording_at(recordings, i * recordings->live / looked)->path, &frame));
        if (shows(vg_image_view(&frame), VG_MODALITY_PALM))
            palms++;
        else
            prints += shows(vg_image_view(&frame), VG_MODALITY_FINGERPRINT);
    }
    if (2 * MAX(palms, prints) <= looked)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the live images show neither whole hands nor fingerprints clearly: check them, or "
                       "pass --modality palm or --modality fingerprint");
    *modality = palms > prints ? VG_MODALITY_PALM : VG_MODALITY_FINGERPRINT;
    return vg_ok();
}

vg_status vg_spoof_kinds_named(const char *names, vg_spoof_kinds *kinds) {
    g_auto(GStrv) words = g_strsplit(names ? names : "", ",", 0);
    bool named[VG_SPOOF_KINDS] = {0};
    for (char **word = words; *word; word++) {
        vg_spoof_kind kind;
        VG_TRY(vg_spoof_named(g_strstrip(*word), &kind));
        named[kind] = true;
    }
    kinds->count = 0;
    for (vg_spoof_kind kind = 0; kind < VG_SPOOF_KINDS; kind++)
        if (named[kind] || !words[0])
            kinds->kinds[kinds->count++] = kind;
    return vg_ok();
}

vg_status vg_no_fake_fingers(const char *folder) {
    return vg_fail(
        VG_NOT_FOUND,
        "there is only one class, live, and fake fingers cannot be simulated: put attacks in %s/spoof/KIND",
        folder);
}
