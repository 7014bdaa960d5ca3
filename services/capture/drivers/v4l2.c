/* Video4Linux cameras, which include every USB Video Class camera, through memory-mapped streaming. */
#include "services/capture/drivers/driver.h"
#include "services/capture/drivers/stream_settings.h"
#include "services/capture/drivers/v4l2_node.h"

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    BUFFERS = 4,
    EXPOSURE_UNIT_US = 100,
    CONTROL_LAG_FRAMES = 2, /* before a sensor acts on a new exposure */
    SLOWEST_FPS = 10,       /* assumed of a camera that does not say */
};

/* Compression comes last: it erases the texture that liveness needs. */
static const vg_pixel_format FORMATS[] = {
    {"GREY", V4L2_PIX_FMT_GREY, 1},
    {"Y16", V4L2_PIX_FMT_Y16, 2, 8},
    {"Y12", V4L2_PIX_FMT_Y12, 2, 4},
    {"Y10", V4L2_PIX_FMT_Y10, 2, 2},
    {"YUYV", V4L2_PIX_FMT_YUYV, 2, 0},
    {"MJPEG", V4L2_PIX_FMT_MJPEG},
    {0},
};

typedef struct {
    vg_stream_settings wanted;
    int fd;
    const vg_pixel_format *format;
    struct v4l2_pix_format layout;
    vg_span buffers[VIDEO_MAX_FRAME];
    uint32_t mapped;
    int64_t period_us, settled_us;
} v4l2;

static vg_status open_v4l2(void *state, GHashTable *settings, G_GNUC_UNUSED vg_camera_info *info) {
    return vg_stream_settings_read(settings, FORMATS, &((v4l2 *)state)->wanted);
}

static vg_status ask(const v4l2 *camera, unsigned long request, void *argument, const char *doing) {
    return vg_v4l2_ask(camera->fd, request, argument) ? vg_ok()
                                                      : vg_v4l2_failure(camera->wanted.camera, doing);
}

static bool offers(int fd, const vg_pixel_format *format) {
    struct v4l2_fmtdesc offer = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    for (; vg_v4l2_ask(fd, VIDIOC_ENUM_FMT, &offer); offer.index++)
        if (offer.pixelformat == format->code)
            return true;
    return false;
}

/* A UVC camera also has a node for metadata, which this passes over. */
static vg_status identify(int fd, const char *path, vg_attached_camera *found) {
    struct v4l2_capability device = {0};
    if (!vg_v4l2_ask(fd, VIDIOC_QUERYCAP, &device))
        return vg_v4l2_failure(path, "query");
    uint32_t able = device.capabilities & V4L2_CAP_DEVICE_CAPS ? device.device_caps : device.capabilities;
    if (!(able & V4L2_CAP_VIDEO_CAPTURE) || !(able & V4L2_CAP_STREAMING))
        return vg_fail(VG_FAILED_PRECONDITION,
                       "%s does not stream single-plane video: `veingate cameras` lists the nodes that do",
                       path);
    *found = (vg_attached_camera){0};
    g_strlcpy(found->address, path, sizeof found->address);
    g_autofree char *model =
        g_utf8_make_valid((char *)device.card, (gssize)strnlen((char *)device.card, sizeof device.card));
    g_strlcpy(found->model, model, sizeof found->model);
    for (const vg_pixel_format *format = FORMATS; format->name; format++)
        if (offers(fd, format)) {
            g_strlcat(found->formats, *found->formats ? " " : "", sizeof found->formats);
            g_strlcat(found->formats, format->name, sizeof found->formats);
        }
    return vg_ok();
}

static vg_status set_format(v4l2 *camera, const vg_attached_camera *device) {
    const vg_stream_settings *wanted = &camera->wanted;
    const vg_pixel_format *format = wanted->format ? wanted->format : FORMATS;
    while (!wanted->format && format[1].name && !offers(camera->fd, format))
        format++;
    struct v4l2_format chosen = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    VG_TRY(ask(camera, VIDIOC_G_FMT, &chosen, "read the format of"));
    chosen.fmt.pix = (struct v4l2_pix_format){
        wanted->width ? (uint32_t)wanted->width : chosen.fmt.pix.width,
        wanted->height ? (uint32_t)wanted->height : chosen.fmt.pix.height, format->code, V4L2_FIELD_NONE};
    VG_TRY(ask(camera, VIDIOC_S_FMT, &chosen, "set the format of"));
    if (chosen.fmt.pix.pixelformat != format->code)
        return vg_fail(VG_FAILED_PRECONDITION, "%s has no format %s; of those that can be read, it has: %s",
                       wanted->camera, format->name, *device->formats ? device->formats : "none");
    camera->format = format;
    camera->layout = chosen.fmt.pix;
    return vg_stream_check_size(wanted, camera->layout.width, camera->layout.height);
}

static vg_status set_rate(v4l2 *camera, vg_camera_info *info) {
    struct v4l2_streamparm rate = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    struct v4l2_fract *period = &rate.parm.capture.timeperframe;
    if (camera->wanted.fps > 0) {
        *period = (struct v4l2_fract){1000, (uint32_t)(1000 * camera->wanted.fps)};
        VG_TRY(ask(camera, VIDIOC_S_PARM, &rate, "set the frame rate of"));
    }
    bool known = vg_v4l2_ask(camera->fd, VIDIOC_G_PARM, &rate) && period->numerator && period->denominator;
    info->fps = known ? (double)period->denominator / period->numerator : 0;
    camera->period_us = (int64_t)(G_USEC_PER_SEC / (known ? info->fps : SLOWEST_FPS));
    return vg_ok();
}

static void set_if_present(const v4l2 *camera, uint32_t id, int32_t value) {
    struct v4l2_queryctrl control;
    if (vg_v4l2_control(camera->fd, id, &control))
        vg_v4l2_set(camera->fd, id, &value);
}

/* Left to itself, a camera exposes for the whole scene, and undoes every change of the light. */
static void take_over_exposure(v4l2 *camera, vg_camera_info *info) {
    struct v4l2_queryctrl range;
    if (!vg_v4l2_control(camera->fd, V4L2_CID_EXPOSURE_ABSOLUTE, &range))
        return;
    set_if_present(camera, V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_MANUAL);
    set_if_present(camera, V4L2_CID_AUTOGAIN, 0);
    info->least_exposure_us = (double)EXPOSURE_UNIT_US * MAX(range.minimum, 1);
    /* A longer exposure would slow the frames, whose timing is reckoned from their period. */
    info->most_exposure_us = MIN((double)EXPOSURE_UNIT_US * range.maximum, (double)camera->period_us);
    int32_t exposure = vg_v4l2_get(camera->fd, range.id);
    exposure =
        MAX(MIN(exposure, (int32_t)(info->most_exposure_us / EXPOSURE_UNIT_US)), MAX(range.minimum, 1));
    if (vg_v4l2_set(camera->fd, range.id, &exposure))
        info->exposure_us = (double)EXPOSURE_UNIT_US * exposure;
    else
        info->least_exposure_us = info->most_exposure_us = 0;
}

static vg_status start_streaming(v4l2 *camera) {
    struct v4l2_requestbuffers pool = {BUFFERS, V4L2_BUF_TYPE_VIDEO_CAPTURE, V4L2_MEMORY_MMAP};
    VG_TRY(ask(camera, VIDIOC_REQBUFS, &pool, "get buffers from"));
    while (camera->mapped < MIN(pool.count, VIDEO_MAX_FRAME)) {
        struct v4l2_buffer buffer = {camera->mapped, pool.type, .memory = pool.memory};
        VG_TRY(ask(camera, VIDIOC_QUERYBUF, &buffer, "get buffers from"));
        void *data = mmap(NULL, buffer.length, PROT_READ, MAP_SHARED, camera->fd, buffer.m.offset);
        if (data == MAP_FAILED)
            return vg_v4l2_failure(camera->wanted.camera, "map the buffers of");
        camera->buffers[camera->mapped++] = (vg_span){data, buffer.length};
        VG_TRY(ask(camera, VIDIOC_QBUF, &buffer, "queue a buffer for"));
    }
    return ask(camera, VIDIOC_STREAMON, &pool.type, "start");
}

static vg_status connect_v4l2(void *state, vg_camera_info *info) {
    v4l2 *camera = state;
    VG_TRY(vg_v4l2_open(camera->wanted.camera, &camera->fd));
    vg_attached_camera device;
    VG_TRY(identify(camera->fd, camera->wanted.camera, &device));
    VG_TRY(set_format(camera, &device));
    *info = (vg_camera_info){.width = (int)camera->layout.width,
                             .height = (int)camera->layout.height,
                             .gain = vg_v4l2_get(camera->fd, V4L2_CID_GAIN)};
    g_strlcpy(info->model, device.model, sizeof info->model);
    g_strlcpy(info->format, camera->format->name, sizeof info->format);
    VG_TRY(set_rate(camera, info));
    take_over_exposure(camera, info);
    return start_streaming(camera);
}

/* Closing the node ends the stream, once its buffers are unmapped. */
static void disconnect_v4l2(void *state) {
    v4l2 *camera = state;
    for (; camera->mapped; camera->mapped--)
        munmap((void *)camera->buffers[camera->mapped - 1].data, camera->buffers[camera->mapped - 1].size);
    if (camera->fd >= 0)
        close(camera->fd);
}

/* A "start of exposure" stamp from UVC is in practice the arrival of the first packet, up to a period after
 * the exposure began. An end-of-frame stamp is a period later still. Without a usable stamp, only a frame
 * that had to be waited for is known to be recent. */
static int64_t exposure_start(const v4l2 *camera, const struct v4l2_buffer *buffer, bool awaited) {
    if ((buffer->flags & V4L2_BUF_FLAG_TIMESTAMP_MASK) != V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC)
        return awaited ? g_get_monotonic_time() - 2 * camera->period_us : INT64_MIN;
    bool at_start = (buffer->flags & V4L2_BUF_FLAG_TSTAMP_SRC_MASK) == V4L2_BUF_FLAG_TSTAMP_SRC_SOE;
    return buffer->timestamp.tv_sec * G_USEC_PER_SEC + buffer->timestamp.tv_usec -
           (at_start ? 1 : 2) * camera->period_us;
}

static vg_status grab_v4l2(void *state, int64_t not_before_us, vg_frame *frame) {
    v4l2 *camera = state;
    struct v4l2_buffer buffer = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = V4L2_MEMORY_MMAP};
    bool taken = vg_v4l2_ask(camera->fd, VIDIOC_DQBUF, &buffer), awaited = !taken && errno == EAGAIN;
    if (awaited) {
        poll(&(struct pollfd){camera->fd, POLLIN}, 1, VG_DRIVER_WAIT_MS);
        taken = vg_v4l2_ask(camera->fd, VIDIOC_DQBUF, &buffer);
    }
    if (!taken)
        return errno == EAGAIN ? vg_ok() : vg_v4l2_failure(camera->wanted.camera, "read a frame from");
    frame->time_us = exposure_start(camera, &buffer, awaited);
    if (frame->time_us >= MAX(not_before_us, camera->settled_us) && !(buffer.flags & V4L2_BUF_FLAG_ERROR) &&
        buffer.index < camera->mapped) {
        vg_span whole = camera->buffers[buffer.index];
        frame->image = vg_pixels_to_grey(
            camera->format, (vg_span){whole.data, MIN(buffer.bytesused, whole.size)},
            (int)camera->layout.width, (int)camera->layout.height, camera->layout.bytesperline);
    }
    vg_status status = ask(camera, VIDIOC_QBUF, &buffer, "queue a buffer for");
    if (status.code != VG_OK)
        vg_frame_clear(frame);
    return status;
}

static vg_status set_control(v4l2 *camera, uint32_t id, double unit, double *value, const char *doing) {
    int32_t units = (int32_t)lround(*value / unit);
    if (!vg_v4l2_set(camera->fd, id, &units))
        return vg_v4l2_failure(camera->wanted.camera, doing);
    *value = units * unit;
    camera->settled_us = g_get_monotonic_time() + CONTROL_LAG_FRAMES * camera->period_us;
    return vg_ok();
}

static vg_status expose_v4l2(void *state, double *exposure_us) {
    return set_control(state, V4L2_CID_EXPOSURE_ABSOLUTE, EXPOSURE_UNIT_US, exposure_us,
                       "set the exposure of");
}

static vg_status amplify_v4l2(void *state, double *gain) {
    return set_control(state, V4L2_CID_GAIN, 1, gain, "set the gain of");
}

/* The name under by-id stays the same when the camera is plugged in again; /dev/videoN may not. */
static char *lasting_name(const char *node) {
    glob_t links = {0};
    const char *name = node;
    glob("/dev/v4l/by-id/*", 0, NULL, &links);
    for (size_t i = 0; i < links.gl_pathc; i++) {
        g_autofree char *target = realpath(links.gl_pathv[i], NULL);
        name = !g_strcmp0(target, node) ? links.gl_pathv[i] : name;
    }
    char *copy = g_strdup(name);
    globfree(&links);
    return copy;
}

static vg_status list_v4l2(GArray *found) {
    glob_t nodes = {0};
    vg_status refusal = vg_ok();
    guint before = found->len;
    glob("/dev/video*", 0, NULL, &nodes);
    for (size_t i = 0; i < nodes.gl_pathc; i++) {
        g_autofree char *name = lasting_name(nodes.gl_pathv[i]);
        int fd;
        vg_status opened = vg_v4l2_open(name, &fd);
        if (opened.code != VG_OK) {
            refusal = opened;
            continue;
        }
        vg_attached_camera device;
        if (identify(fd, name, &device).code == VG_OK)
            g_array_append_val(found, device);
        close(fd);
    }
    globfree(&nodes);
    return found->len > before ? vg_ok() : refusal;
}

const vg_camera_driver vg_v4l2_driver = {
    .name = "v4l2",
    .keys = (const char *const[]){VG_STREAM_KEYS, NULL},
    .state_size = sizeof(v4l2),
    .open = open_v4l2,
    .connect = connect_v4l2,
    .disconnect = disconnect_v4l2,
    .grab = grab_v4l2,
    .set_exposure = expose_v4l2,
    .set_gain = amplify_v4l2,
    .list = list_v4l2,
};
