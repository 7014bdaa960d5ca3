#include "cli/liveness/trainer.h"

#include "cli/liveness/captures.h"
#include "common/base/random.h"
#include "common/image/codec.h"
#include "common/image/warp.h"
#include "services/liveness/training.h"
#include "services/preprocess/palm.h"

#include <string.h>

enum {
    SIMULATED_ATTACKS = 1000, /* in all, within 1 to MOST_ATTACKS_EACH of each live frame */
    MOST_ATTACKS_EACH = 16,
    JPEG_BLOCK = 8,
};

/* Each file has `slots` images: its own, then those made from it. An image without pixels is none. */
typedef struct {
    vg_recordings recordings;
    vg_liveness_settings settings;
    vg_spoof_kinds simulated;
    size_t attacks_each, slots;
    vg_image *images;
} loading;

static void loading_clear(loading *work) {
    for (size_t i = 0; work->images && i < work->recordings.files->len * work->slots; i++)
        vg_image_clear(&work->images[i]);
    g_free(work->images);
    vg_recordings_clear(&work->recordings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(loading, loading_clear)

typedef struct {
    enum {
        RECORDED,
        ATTACK,
        FAINT_ATTACK,
        RECAPTURED
    } origin;
    vg_spoof_kind kind;
} slot_plan;

/* The kinds take turns across the files, and every other round of them is faint. */
static slot_plan plan_of(const loading *work, size_t file, size_t slot) {
    if (slot == 0 || slot > work->attacks_each)
        return (slot_plan){slot ? RECAPTURED : RECORDED};
    size_t turn = file * work->attacks_each + slot - 1, kinds = work->simulated.count;
    return (slot_plan){turn / kinds % 2 ? FAINT_ATTACK : ATTACK, work->simulated.kinds[turn % kinds]};
}

static vg_image present(vg_view frame, slot_plan plan, uint64_t seed) {
    if (plan.origin == RECAPTURED)
        return vg_spoof_recapture(frame, seed);
    return (plan.origin == ATTACK ? vg_spoof_simulate : vg_spoof_simulate_faint)(frame, plan.kind, seed);
}

static vg_liveness_sample sample_at(const loading *work, size_t index) {
    size_t file = index / work->slots;
    const vg_recording *recording = vg_recording_at(&work->recordings, file);
    slot_plan plan = plan_of(work, file, index % work->slots);
    bool live = plan.origin == RECORDED ? !recording->kind : plan.origin == RECAPTURED;
    return (vg_liveness_sample){vg_image_view(&work->images[index]), live, recording->group,
                                plan.origin == FAINT_ATTACK || plan.origin == RECAPTURED};
}

/* Only the palm's surroundings are simulated, which is several times faster than the frame. They start on the
 * frame's own JPEG grid, so that compressing them again does what it would to the frame. */
static vg_box surroundings(vg_view frame, const vg_palm *palm) {
    vg_box box = vg_view_bounds(frame, palm->place, VG_ROI_SIDE, VG_ROI_SIDE, 0);
    int left = box.x % JPEG_BLOCK, top = box.y % JPEG_BLOCK;
    return (vg_box){box.x - left, box.y - top, box.width + left, box.height + top};
}

/* Makes attacks, and live counterparts that went through the same resampling, noise and compression, so that
 * only the medium tells them apart. The untouched capture is a live sample too: it is what a door will see.
 */
static void simulate(const loading *work, size_t file, vg_view frame, const vg_palm *palm) {
    vg_box box = surroundings(frame, palm);
    vg_view part = vg_view_part(frame, box);
    g_auto(vg_image) scene = vg_image_copy(frame);
    vg_random random = vg_random_seeded(work->settings.seed, file);
    for (size_t slot = 1; slot < work->slots; slot++) {
        uint64_t seed = vg_random_next(&random);
        g_auto(vg_image) seen = present(part, plan_of(work, file, slot), seed);
        g_auto(vg_image) saved = vg_spoof_compress(vg_image_view(&seen), seed);
        for (int y = 0; y < box.height; y++)
            memcpy(scene.pixels + (size_t)(box.y + y) * scene.width + box.x,
                   vg_view_row(vg_image_view(&saved), y), (size_t)box.width);
        work->images[file * work->slots + slot] = vg_palm_texture(vg_image_view(&scene), palm);
    }
}

static vg_status load_file(void *context, size_t file) {
    const loading *work = context;
    const vg_liveness_settings *settings = &work->settings;
    const char *path = vg_recording_at(&work->recordings, file)->path;
    g_auto(vg_image) frame = {0};
    VG_TRY(vg_image_read(path, &frame));
    if (settings->width && (frame.width != settings->width || frame.height != settings->height))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the images differ in size, and a model is for one sensor (--any-size allows it): %s "
                       "is %dx%d, but %s is %dx%d",
                       path, frame.width, frame.height, vg_recording_at(&work->recordings, 0)->path,
                       settings->width, settings->height);
    vg_image *own = &work->images[file * work->slots];
    *own = vg_capture_evidence(vg_image_view(&frame), settings->modality);
    if (own->pixels && work->slots > 1 && file < work->recordings.live) {
        vg_palm palm;
        vg_palm_find(vg_image_view(&frame), VG_ROI_DEFAULT, &palm);
        simulate(work, file, vg_image_view(&frame), &palm);
    }
    return vg_ok();
}

static vg_status choose_settings(const vg_liveness_options *options, loading *work) {
    vg_liveness_settings *settings = &work->settings;
    if (options->sensor && !g_utf8_validate(options->sensor, -1, NULL))
        return vg_fail(VG_INVALID_ARGUMENT, "the sensor's name is not valid UTF-8: type it again");
    VG_TRY(vg_capture_modality(options->modality, &work->recordings, &settings->modality));
    VG_TRY(vg_liveness_preset(options->preset ? options->preset : "default", settings));
    if (options->network) {
        VG_TRY(vg_within("--network", vg_design_parse(options->network, &settings->design)));
        settings->search = false;
    }
    if (options->bpcer_pct > 0)
        settings->bpcer = options->bpcer_pct / 100;
    settings->seed = options->seed;
    g_auto(vg_image) first = {0};
    VG_TRY(vg_image_read(vg_recording_at(&work->recordings, 0)->path, &first));
    settings->width = options->any_size ? 0 : first.width;
    settings->height = options->any_size ? 0 : first.height;
    return vg_ok();
}

static vg_status plan_simulation(const char *folder, const vg_liveness_options *options, loading *work) {
    bool recorded = work->recordings.has_attacks;
    work->slots = 1;
    if (recorded && !options->simulate)
        return vg_ok();
    if (work->settings.modality == VG_MODALITY_FINGERPRINT)
        return recorded ? vg_fail(VG_INVALID_ARGUMENT,
                                  "--simulate is for palms: leave it out, and record fake fingers")
                        : vg_no_fake_fingers(folder);
    work->attacks_each = MIN(SIMULATED_ATTACKS / work->recordings.live + 1, MOST_ATTACKS_EACH);
    work->slots += work->attacks_each + (work->attacks_each + 1) / 2;
    return vg_spoof_kinds_named(recorded ? NULL : options->attacks, &work->simulated);
}

static void add_once(json_t *names, const char *name) {
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!strcmp(json_string_value(json_array_get(names, i)), name))
            return;
    json_array_append_new(names, json_string(name));
}

static json_t *describe_recordings(const loading *work, const char *sensor) {
    json_t *attacks = json_array();
    bool simulated = work->simulated.count;
    json_int_t counts[2] = {0}, files = work->recordings.files->len;
    for (size_t file = 0; file < (size_t)files; file++) {
        const vg_recording *recording = vg_recording_at(&work->recordings, file);
        if (!work->images[file * work->slots].pixels)
            continue;
        counts[!recording->kind]++;
        simulated |= recording->simulated;
        if (recording->kind)
            add_once(attacks, recording->kind);
    }
    for (size_t i = 0; i < work->simulated.count; i++)
        add_once(attacks, vg_spoof_name(work->simulated.kinds[i]));
    return json_pack("{ss so sb sI sI sI}", "sensor", sensor ? sensor : "", "attacks", attacks, "simulated",
                     simulated, "live_images", counts[true], "attack_images", counts[false],
                     "images_left_out", files - counts[true] - counts[false]);
}

vg_status vg_liveness_train_folder(const char *folder, const vg_liveness_options *options,
                                   const vg_progress *progress, GBytes **model_file) {
    g_auto(loading) work = {0};
    VG_TRY(vg_recordings_list(folder, options->pattern, options->attacks, &work.recordings));
    VG_TRY(choose_settings(options, &work));
    VG_TRY(plan_simulation(folder, options, &work));
    size_t files = work.recordings.files->len, count = 0;
    work.images = g_new0(vg_image, files * work.slots);
    VG_TRY(vg_parallel_for(files, load_file, &work, progress,
                           work.slots > 1 ? "reading and simulating attacks" : "reading"));

    g_autofree vg_liveness_sample *samples = g_new(vg_liveness_sample, files * work.slots);
    for (size_t i = 0; i < files * work.slots; i++)
        if (work.images[i].pixels)
            samples[count++] = sample_at(&work, i);
    if (!count)
        return vg_fail(VG_INVALID_ARGUMENT, "no image shows a %s: check the images, and --modality",
                       vg_modality_name(work.settings.modality));
    json_auto_t *about = describe_recordings(&work, options->sensor);
    return vg_liveness_train(samples, count, &work.settings, about, progress, model_file);
}
