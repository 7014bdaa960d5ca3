/* A V4L2 device node and its controls, for cameras and for lights. */
#pragma once

#include "common/base/status.h"

#include <linux/videodev2.h>
#include <stdint.h>

/* A failure, from errno, that says what to do about it. A device that has gone is VG_UNAVAILABLE. */
vg_status vg_v4l2_failure(const char *path, const char *doing);

/* The caller closes *fd, which does not block. */
VG_MUST_USE vg_status vg_v4l2_open(const char *path, int *fd);

/* False on a failure, with errno set. */
bool vg_v4l2_ask(int fd, unsigned long request, void *argument);

/* False if the device lacks the control, or does not let it be written. */
bool vg_v4l2_control(int fd, uint32_t id, struct v4l2_queryctrl *control);

/* The same by the name that v4l2-ctl shows: "LED1 Mode" is led1_mode. */
bool vg_v4l2_control_named(int fd, const char *name, struct v4l2_queryctrl *control);

/* Writes back the value that the device took. */
bool vg_v4l2_set(int fd, uint32_t id, int32_t *value);

/* 0 if it cannot be read. */
int32_t vg_v4l2_get(int fd, uint32_t id);
