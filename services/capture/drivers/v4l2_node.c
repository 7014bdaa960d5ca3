#include "services/capture/drivers/v4l2_node.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

vg_status vg_v4l2_failure(const char *path, const char *doing) {
    int error = errno;
    const char *remedy = error == EBUSY    ? "another program, or the capture service, is using it"
                         : error == EACCES ? "add this user to the group \"video\""
                         : error == ENOTTY ? "it is not a camera; `veingate cameras` lists those there are"
                         : error == ENOSPC ? "the USB bus is full; lower the size or fps, or use another port"
                         : error == EINVAL || error == ERANGE ? "check the device's settings"
                                                              : "is it plugged in?";
    return vg_fail(VG_UNAVAILABLE, "cannot %s %s (%s): %s", doing, path, g_strerror(error), remedy);
}

vg_status vg_v4l2_open(const char *path, int *fd) {
    *fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    return *fd < 0 ? vg_v4l2_failure(path, "open") : vg_ok();
}

bool vg_v4l2_ask(int fd, unsigned long request, void *argument) {
    return TEMP_FAILURE_RETRY(ioctl(fd, request, argument)) == 0;
}

static bool is_writable(const struct v4l2_queryctrl *control) {
    return !(control->flags & (V4L2_CTRL_FLAG_DISABLED | V4L2_CTRL_FLAG_READ_ONLY));
}

bool vg_v4l2_control(int fd, uint32_t id, struct v4l2_queryctrl *control) {
    *control = (struct v4l2_queryctrl){.id = id};
    return vg_v4l2_ask(fd, VIDIOC_QUERYCTRL, control) && is_writable(control);
}

static bool is_named(const struct v4l2_queryctrl *control, const char *name) {
    g_autoptr(GString) plain = g_string_new(NULL);
    const char *shown = (const char *)control->name;
    for (size_t i = 0; i < sizeof control->name && shown[i]; i++) {
        if (!g_ascii_isalnum(shown[i]))
            continue;
        if (plain->len && !g_ascii_isalnum(shown[i - 1]))
            g_string_append_c(plain, '_');
        g_string_append_c(plain, g_ascii_tolower(shown[i]));
    }
    return !strcmp(plain->str, name);
}

bool vg_v4l2_control_named(int fd, const char *name, struct v4l2_queryctrl *control) {
    for (uint32_t id = 0;; id = control->id) {
        *control = (struct v4l2_queryctrl){.id = id | V4L2_CTRL_FLAG_NEXT_CTRL};
        if (!vg_v4l2_ask(fd, VIDIOC_QUERYCTRL, control) || control->id <= id)
            return false;
        if (is_named(control, name))
            return is_writable(control);
    }
}

bool vg_v4l2_set(int fd, uint32_t id, int32_t *value) {
    struct v4l2_control control = {id, *value};
    bool done = vg_v4l2_ask(fd, VIDIOC_S_CTRL, &control);
    *value = control.value;
    return done;
}

int32_t vg_v4l2_get(int fd, uint32_t id) {
    struct v4l2_control control = {id};
    return vg_v4l2_ask(fd, VIDIOC_G_CTRL, &control) ? control.value : 0;
}
