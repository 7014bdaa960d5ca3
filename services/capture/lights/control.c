/* A light that is a V4L2 control. Only the control that the setting names is ever written. */
#include "services/capture/drivers/v4l2_node.h"
#include "services/capture/lights/kind.h"
#include "services/capture/settings.h"

#include <unistd.h>

typedef struct {
    const char *path;
    int fd;
    uint32_t id;
    int32_t off, step;
} control;

static vg_status connect_control(void *state, char *const *words, int *steps) {
    control *light = state;
    light->path = words[0];
    VG_TRY(vg_v4l2_open(light->path, &light->fd));
    struct v4l2_queryctrl range;
    if (!vg_v4l2_control_named(light->fd, words[1], &range) || range.maximum <= range.minimum)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "%s has no control \"%s\" that can be set: `v4l2-ctl -l -d %s` lists them",
                       light->path, words[1], light->path);
    light->id = range.id;
    light->off = range.minimum;
    light->step = MAX(range.step, 1);
    *steps = (int)MIN(((int64_t)range.maximum - range.minimum) / light->step, INT_MAX);
    if (!words[2])
        return vg_ok();
    /* The entries of a menu are modes, and the values between "off" and "on" mean something else. */
    guint64 on = 0;
    VG_TRY(vg_parse_whole("the value for on", words[2], (guint64)MAX(range.minimum + 1, 1),
                          (guint64)MAX(range.maximum, 1), &on));
    light->step = (int32_t)((int64_t)on - range.minimum);
    *steps = 1;
    return vg_ok();
}

static vg_status write_control(void *state, int value) {
    control *light = state;
    int32_t setting = (int32_t)(light->off + (int64_t)value * light->step);
    return vg_v4l2_set(light->fd, light->id, &setting) ? vg_ok()
                                                       : vg_v4l2_failure(light->path, "set a control of");
}

static void disconnect_control(void *state) {
    control *light = state;
    if (light->fd >= 0)
        close(light->fd);
}

const vg_light_kind vg_v4l2_light = {
    "v4l2", "NODE CONTROL [ON]", 2, 3, sizeof(control), connect_control, write_control, disconnect_control};
