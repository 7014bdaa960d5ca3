#include "services/capture/lights.h"

#include "common/base/lock.h"
#include "common/log/log.h"
#include "services/capture/lights/kind.h"
#include "services/capture/settings.h"

#include <math.h>
#include <string.h>

enum {
    MOST_CHANNELS = 8,
    DIMMABLE_STEPS = 12, /* two for each step of a graded challenge, so that rounding leaves them apart */
    LAMP_STEPS = 1000,
};

static const char PREFIX[] = "light.";
static const vg_light_kind *const kinds[] = {&vg_led_light, &vg_pwm_light, &vg_gpio_light, &vg_v4l2_light};

typedef struct {
    vg_light_info info;
    const vg_light_kind *kind; /* NULL for the camera's own lamp */
    char *name, **words;
    void *state; /* NULL until it is connected */
    int steps;
} channel;

struct vg_lights {
    vg_camera *camera;
    channel channels[MOST_CHANNELS];
    size_t count;
    int longest_ms;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    GThread *watchdog;
    int64_t on_since; /* 0 while they are off */
    bool cut_off, closing;
};

bool vg_is_light_setting(const char *key) {
    return g_str_has_prefix(key, PREFIX) || !strcmp(key, "light") || !strcmp(key, "longest_on_ms");
}

static void disconnect(channel *light) {
    if (light->state)
        light->kind->disconnect(light->state);
    g_clear_pointer(&light->state, g_free);
}

static vg_status write_channel(vg_lights *lights, channel *light, float level) {
    if (!light->kind) {
        vg_camera_dim(lights->camera, level);
        return vg_ok();
    }
    if (!light->state) {
        light->state = g_malloc0(light->kind->state_size);
        VG_TRY(light->kind->connect(light->state, light->words + 1, &light->steps));
    }
    int value = (int)lround(level * light->info.intensity * light->steps);
    return light->kind->write(light->state, level > 0 ? MAX(value, 1) : 0);
}

/* Goes on past a failure, so that one broken channel cannot keep another on. A channel that was unplugged
 * while idle may be back already, so an old connection gets a second try. */
static vg_status write_all(vg_lights *lights, float level) {
    vg_status first = vg_ok();
    for (channel *light = lights->channels; light < lights->channels + lights->count; light++) {
        vg_status status = vg_ok();
        for (int tries = light->state ? 2 : 1;
             tries > 0 && (status = write_channel(lights, light, level)).code; tries--)
            disconnect(light);
        if (status.code != VG_OK && first.code == VG_OK)
            first = vg_fail(status.code, "the light %s: %s", light->name, status.message);
    }
    lights->on_since = level <= 0 ? 0 : lights->on_since ? lights->on_since : g_get_monotonic_time();
    return first;
}

static void put_out(vg_lights *lights) {
    vg_status status = write_all(lights, 0);
    if (status.code != VG_OK)
        vg_log(VG_LOG_ERROR, "a light may still be on: %s", status.message);
}

/* A thread of its own, so that a camera or a caller that hangs cannot leave the lights on. */
static void *watch(void *pointer) {
    vg_lights *lights = pointer;
    VG_HOLD(&lights->lock);
    while (!lights->closing) {
        int64_t limit = lights->on_since + lights->longest_ms * G_TIME_SPAN_MILLISECOND;
        if (!lights->on_since) {
            pthread_cond_wait(&lights->changed, &lights->lock);
        } else if (g_get_monotonic_time() < limit) {
            vg_wait_until(&lights->changed, &lights->lock, limit);
        } else {
            put_out(lights);
            lights->cut_off = true;
        }
    }
    if (lights->on_since)
        put_out(lights);
    return NULL;
}

static vg_status parse_kind(const char *key, const char *text, channel *light) {
    g_autoptr(GString) usages = g_string_new(NULL);
    int count = 0;
    g_shell_parse_argv(text, &count, &light->words, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        light->kind = kinds[i];
        if (count > (int)kinds[i]->fewest_words && count <= (int)kinds[i]->most_words + 1 &&
            !strcmp(light->words[0], kinds[i]->name))
            return vg_ok();
        g_string_append_printf(usages, "%s%s %s", i ? "; " : "", kinds[i]->name, kinds[i]->usage);
    }
    return vg_fail(VG_INVALID_ARGUMENT, "%s: \"%s\" is not one of: %s", key, text, usages->str);
}

static vg_status add_channel(vg_lights *lights, GHashTable *settings, const char *key) {
    if (lights->count == MOST_CHANNELS)
        return vg_fail(VG_INVALID_ARGUMENT, "%s: a device has at most %d lights", key, MOST_CHANNELS);
    channel *light = &lights->channels[lights->count++];
    light->name = g_strdup(key + strlen(PREFIX));
    VG_TRY(parse_kind(key, g_hash_table_lookup(settings, key), light));
    light->info = (vg_light_info){light->name, light->kind->name, 850, 1};
    g_autofree char *wavelength = g_strconcat(key, ".wavelength", NULL),
                    *intensity = g_strconcat(key, ".intensity", NULL);
    VG_TRY(vg_setting_whole(settings, wavelength, 300, 2000, &light->info.wavelength_nm));
    return vg_setting_real(settings, intensity, 0.01, 1, &light->info.intensity);
}

static vg_status check_property(GHashTable *settings, const char *key, const char *dot) {
    g_autofree char *owner = g_strndup(key, (size_t)(dot - key));
    if (!g_hash_table_contains(settings, owner))
        return vg_fail(VG_INVALID_ARGUMENT, "%s: there is no setting %s to say what that light is", key,
                       owner);
    if (strcmp(dot, ".wavelength") != 0 && strcmp(dot, ".intensity") != 0)
        return vg_fail(VG_INVALID_ARGUMENT, "%s: a light has only a wavelength and an intensity", key);
    return vg_ok();
}

static vg_status add_channels(vg_lights *lights, GHashTable *settings) {
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(settings), (GCompareFunc)strcmp);
    for (const GList *each = keys; each; each = each->next) {
        const char *key = each->data;
        if (!g_str_has_prefix(key, PREFIX))
            continue;
        const char *dot = strchr(key + strlen(PREFIX), '.');
        VG_TRY(dot ? check_property(settings, key, dot) : add_channel(lights, settings, key));
    }
    const char *none = vg_setting(settings, "light", NULL);
    if (none && (lights->count || strcmp(none, "none") != 0))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "light: write either `light = none`, or `light.NAME = ...` for each light");
    if (!none && !lights->count && vg_camera_describe(lights->camera)->lamp)
        lights->channels[lights->count++] =
            (channel){{"lamp", "simulated", 850, 1}, .name = g_strdup("lamp"), .steps = LAMP_STEPS};
    return vg_ok();
}

vg_status vg_lights_open(GHashTable *settings, vg_camera *camera, vg_lights **lights) {
    g_autoptr(vg_lights) opened = g_new(vg_lights, 1);
    *opened = (vg_lights){camera, .longest_ms = 4000, .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    VG_TRY(vg_setting_whole(settings, "longest_on_ms", 50, 60000, &opened->longest_ms));
    VG_TRY(add_channels(opened, settings));
    if (opened->count)
        opened->watchdog = g_thread_new("lights", watch, opened);
    *lights = g_steal_pointer(&opened);
    return vg_ok();
}

static void dismiss_watchdog(vg_lights *lights) {
    VG_HOLD(&lights->lock);
    lights->closing = true;
    pthread_cond_signal(&lights->changed);
}

void vg_lights_free(vg_lights *lights) {
    if (!lights)
        return;
    dismiss_watchdog(lights);
    if (lights->watchdog)
        g_thread_join(lights->watchdog);
    for (channel *light = lights->channels; light < lights->channels + lights->count; light++) {
        disconnect(light);
        g_strfreev(light->words);
        g_free(light->name);
    }
    g_free(lights);
}

size_t vg_lights_count(const vg_lights *lights) {
    return lights->count;
}

const vg_light_info *vg_lights_describe(const vg_lights *lights, size_t index) {
    return &lights->channels[index].info;
}

static vg_status check_cut_off(const vg_lights *lights) {
    if (lights->cut_off)
        return vg_fail(VG_UNAVAILABLE,
                       "the lights were put out after %d ms: the camera is too slow for longest_on_ms",
                       lights->longest_ms);
    return vg_ok();
}

vg_status vg_lights_check(vg_lights *lights) {
    VG_HOLD(&lights->lock);
    return check_cut_off(lights);
}

vg_status vg_lights_set(vg_lights *lights, float level) {
    VG_HOLD(&lights->lock);
    lights->cut_off &= level > 0;
    VG_TRY(check_cut_off(lights));
    bool was_off = !lights->on_since;
    vg_status status = write_all(lights, CLAMP(level, 0, 1));
    if (status.code != VG_OK && level > 0)
        write_all(lights, 0);
    if (was_off)
        pthread_cond_signal(&lights->changed);
    return status;
}

bool vg_lights_dimmable(vg_lights *lights) {
    VG_HOLD(&lights->lock);
    bool dimmable = true;
    for (size_t i = 0; i < lights->count; i++)
        dimmable &= lights->channels[i].steps * lights->channels[i].info.intensity >= DIMMABLE_STEPS;
    return dimmable;
}

bool vg_lights_tired(vg_lights *lights) {
    VG_HOLD(&lights->lock);
    return lights->count && lights->on_since &&
           g_get_monotonic_time() - lights->on_since > lights->longest_ms * G_TIME_SPAN_MILLISECOND / 2;
}
