/* A reader's settings, and who holds it. loop/ does the capturing. */
#include "services/capture/reader.h"

#include "common/base/lock.h"
#include "services/capture/loop/take.h"
#include "services/capture/settings.h"

enum {
    KEPT_MS = 1000,
    CHECK_MS = 50, /* how often a waiting caller looks whether to go on */
};

static const char *const OWN_KEYS[] = {"settle_ms", "alternating", "auto_exposure", NULL};

struct vg_reader {
    vg_rig rig;

    pthread_mutex_t lock;
    pthread_cond_t released;
    bool in_use;
    char *holder;
    int64_t turn, kept_until;
};

vg_status vg_reader_open(const char *driver, GHashTable *settings, vg_reader **reader) {
    g_autoptr(GHashTable) for_camera = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter each;
    g_hash_table_iter_init(&each, settings);
    for (void *key, *value; g_hash_table_iter_next(&each, &key, &value);)
        if (!g_strv_contains(OWN_KEYS, key) && !vg_is_light_setting(key))
            g_hash_table_insert(for_camera, key, value);
    g_autoptr(vg_reader) opened = g_new(vg_reader, 1);
    *opened = (vg_reader){
        {.auto_exposure = true}, .lock = PTHREAD_MUTEX_INITIALIZER, .released = PTHREAD_COND_INITIALIZER};
    vg_rig *rig = &opened->rig;
    VG_TRY(vg_camera_open(driver, for_camera, &rig->camera));
    VG_TRY(vg_lights_open(settings, rig->camera, &rig->lights));
    rig->alternating = !vg_lights_count(rig->lights) && !vg_camera_describe(rig->camera)->stills;
    VG_TRY(vg_setting_whole(settings, "settle_ms", 0, 500, &rig->settle_ms));
    VG_TRY(vg_setting_flag(settings, "alternating", &rig->alternating));
    VG_TRY(vg_setting_flag(settings, "auto_exposure", &rig->auto_exposure));
    *reader = g_steal_pointer(&opened);
    return vg_ok();
}

void vg_reader_free(vg_reader *reader) {
    if (!reader)
        return;
    vg_lights_free(reader->rig.lights);
    vg_camera_free(reader->rig.camera);
    vg_image_clear(&reader->rig.empty);
    g_free(reader->holder);
    g_free(reader);
}

vg_status vg_reader_connect(vg_reader *reader) {
    VG_TRY(vg_rig_light(&reader->rig, 0));
    return vg_camera_connect(reader->rig.camera);
}

const vg_lights *vg_reader_lights(const vg_reader *reader) {
    return reader->rig.lights;
}

void vg_capture_clear(vg_capture *capture) {
    vg_image_clear(&capture->best);
    for (; capture->count; capture->count--)
        vg_frame_clear(&capture->frames[capture->count - 1]);
    capture->challenged = false;
}

typedef struct {
    vg_reader *reader;
    const vg_capture_order *order;
} tenure;

static bool is_holder(const tenure *who) {
    return who->order->holder && !g_strcmp0(who->order->holder, who->reader->holder);
}

static vg_status check_locked(const tenure *who) {
    if (is_holder(who) && who->reader->turn > who->order->turn)
        return vg_fail(VG_ABORTED, "a newer call of the same session has taken the device");
    return who->order->check ? who->order->check(who->order->context) : vg_ok();
}

static vg_status check_tenure(void *context) {
    const tenure *who = context;
    VG_HOLD(&who->reader->lock);
    return check_locked(who);
}

static vg_status acquire(const tenure *who, int patience_ms) {
    vg_reader *reader = who->reader;
    int64_t deadline = g_get_monotonic_time() + patience_ms * G_TIME_SPAN_MILLISECOND;
    VG_HOLD(&reader->lock);
    for (int64_t now;;
         vg_wait_until(&reader->released, &reader->lock, now + CHECK_MS * G_TIME_SPAN_MILLISECOND)) {
        VG_TRY(check_locked(who));
        now = g_get_monotonic_time();
        if (is_holder(who))
            reader->turn = who->order->turn;
        if (!reader->in_use && (is_holder(who) || now >= reader->kept_until))
            break;
        if (now >= deadline)
            return vg_fail(VG_RESOURCE_EXHAUSTED,
                           "another caller is using the device: try again when it has finished");
    }
    g_free(reader->holder);
    reader->holder = g_strdup(who->order->holder);
    reader->turn = who->order->turn;
    reader->in_use = true;
    return vg_ok();
}

static void release(vg_reader *reader, bool keep) {
    VG_HOLD(&reader->lock);
    reader->in_use = false;
    reader->kept_until = keep ? g_get_monotonic_time() + KEPT_MS * G_TIME_SPAN_MILLISECOND : 0;
    pthread_cond_broadcast(&reader->released);
}

vg_status vg_reader_capture(vg_reader *reader, const vg_capture_order *order, vg_capture *capture) {
    vg_rig *rig = &reader->rig;
    tenure who = {reader, order};
    *capture = (vg_capture){0};
    VG_TRY(acquire(&who, MAX(order->wait_ms, KEPT_MS * 3 / 2)));
    vg_camera_cue(rig->camera, order->want == VG_WANT_REMOVAL ? VG_CUE_WITHDRAW
                               : order->shown                 ? VG_CUE_ADJUST
                                                              : VG_CUE_PRESENT);
    vg_capture_order checked = *order;
    checked.check = check_tenure;
    checked.context = &who;
    vg_status status = vg_take(rig, &checked, capture), darkened = vg_rig_light(rig, 0);
    status = status.code == VG_OK ? darkened : status;
    capture->camera = *vg_camera_describe(rig->camera);
    bool advised = status.code == VG_OK && order->guided && capture->advice;
    release(reader, advised || (status.code == VG_OK && order->keep));
    return status;
}

static vg_status measure_scene(vg_rig *rig, float light, float *level) {
    g_auto(vg_look) look = {0};
    VG_TRY(vg_rig_shoot(rig, light, &look));
    *level = vg_scene_level(&look.frame.image);
    return vg_ok();
}

vg_reader_health vg_reader_examine(vg_reader *reader) {
    vg_rig *rig = &reader->rig;
    vg_reader_health health = {.busy = acquire(&(tenure){reader, &(vg_capture_order){0}}, 0).code != VG_OK};
    if (health.busy)
        return health;
    rig->fresh_from = g_get_monotonic_time();
    health.light_fault = vg_rig_light(rig, 0);
    health.camera_fault = measure_scene(rig, 0, &health.dark);
    if (!health.camera_fault.code && !health.light_fault.code && vg_lights_count(rig->lights)) {
        vg_status lit = measure_scene(rig, 1, &health.lit), darkened = vg_rig_light(rig, 0);
        health.light_fault = lit.code ? lit : darkened;
    }
    health.dimmable = vg_lights_dimmable(rig->lights);
    health.camera = *vg_camera_describe(rig->camera);
    release(reader, false);
    return health;
}
