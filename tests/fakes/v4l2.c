/* A fake of the kernel's V4L2 interface. A device node is an ordinary file: its first line describes the
 * stage, and its later pages are the buffers that the driver maps. Removing the file unplugs the camera.
 * Beyond the keys in stage.h:
 *
 *   format      the one four-character code that it offers
 *   emitter     its control "IR Emitter Level" is the lamp
 *   alternate   its lamp is dark in every second frame
 *   unstamped   its frames carry no usable time
 *   damaged     every third frame is cut short or flagged as bad
 *
 * As on a real camera, a frame has begun before the previous one is read, so it shows the light of that time.
 * And whenever the queue has been left alone, it is full of old frames of person 99.
 */
#include "stage.h"

#include "common/base/lock.h"
#include "common/image/codec.h"

#include <errno.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PERIOD_US = 5000,
    IDLE_US = 60000,
    PADDING = 48,
    BUFFER_BYTES = 1 << 18,
    BUFFERS = 3,
    CONTROLS = 4,
};

static const struct v4l2_queryctrl RANGES[CONTROLS] = {
    {V4L2_CID_GAIN, .name = "Gain", .maximum = 63},
    {V4L2_CID_EXPOSURE_AUTO, .name = "Auto Exposure", .maximum = 3,
     .default_value = V4L2_EXPOSURE_APERTURE_PRIORITY},
    {V4L2_CID_EXPOSURE_ABSOLUTE, .name = "Exposure Time, Absolute", .minimum = 1, .maximum = 5000,
     .default_value = 45},
    {V4L2_CID_CAMERA_CLASS_BASE + 0x1000, .name = "IR Emitter Level", .maximum = 200, .step = 2},
};
enum {
    AUTO = 1,
    EXPOSURE,
    EMITTER
};

typedef struct {
    stage set, previous;
    struct v4l2_pix_format layout;
    int32_t controls[CONTROLS];
    bool streaming, queued[BUFFERS], just_empty;
    int stale;
    uint32_t sequence;
    int64_t begun_us, touched_us; /* when the frame under way began, and the last use of the queue */
    float lamp;
    int32_t exposure;
} fake;

static int bits_below(uint32_t format) {
    return format == V4L2_PIX_FMT_Y16   ? 8
           : format == V4L2_PIX_FMT_Y12 ? 4
           : format == V4L2_PIX_FMT_Y10 ? 2
                                        : 0;
}

static fake *plug_in(const char *path) {
    fake *camera = g_new0(fake, 1);
    if (!stage_open(&camera->set, path) || !stage_open(&camera->previous, path))
        g_error("%s describes no stage", path);
    camera->previous.scene.identity = 99;
    const char *name = g_hash_table_lookup(camera->set.script, "format");
    char code[5];
    g_snprintf(code, sizeof code, "%-4s", name ? name : "GREY");
    uint32_t format = v4l2_fourcc(code[0], code[1], code[2], code[3]);
    camera->layout = (struct v4l2_pix_format){
        STAGE_WIDTH, STAGE_HEIGHT, format,
        .bytesperline = STAGE_WIDTH * (format == V4L2_PIX_FMT_GREY ? 1 : 2) + PADDING};
    for (int i = 0; i < CONTROLS; i++)
        camera->controls[i] = RANGES[i].default_value;
    return camera;
}

static void begin_frame(fake *camera) {
    camera->begun_us = camera->touched_us = g_get_monotonic_time();
    camera->lamp = stage_number(&camera->set, "emitter", 0) ? camera->controls[EMITTER] / 200.0f
                                                            : stage_lamp(&camera->set);
    camera->lamp *= !(stage_number(&camera->set, "alternate", 0) && camera->sequence % 2);
    camera->exposure = camera->controls[EXPOSURE];
}

static uint32_t write_buffer(const fake *camera, int fd, uint32_t index, const vg_image *image) {
    const struct v4l2_pix_format *layout = &camera->layout;
    g_autoptr(GBytes) packed = NULL;
    if (layout->pixelformat == V4L2_PIX_FMT_MJPEG) {
        packed = vg_image_to_jpeg(vg_image_view(image), 92);
    } else {
        size_t size = (size_t)layout->bytesperline * layout->height;
        uint8_t *data = memset(g_malloc(size), 0xff, size);
        stage_pack(image, layout->pixelformat == V4L2_PIX_FMT_GREY ? 1 : 2, bits_below(layout->pixelformat),
                   layout->bytesperline, data);
        packed = g_bytes_new_take(data, size);
    }
    return (uint32_t)pwrite(fd, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed),
                            (off_t)(index + 1) * BUFFER_BYTES);
}

static int dequeue(fake *camera, int fd, struct v4l2_buffer *buffer) {
    if (g_get_monotonic_time() - camera->touched_us > IDLE_US && !camera->stale) {
        camera->stale = BUFFERS;
        camera->begun_us = camera->touched_us - PERIOD_US;
    }
    camera->touched_us = g_get_monotonic_time();
    uint32_t index = camera->sequence % BUFFERS;
    if (!camera->streaming || !camera->queued[index])
        return EINVAL;
    /* Whoever finds the queue empty must wait, and ask again. */
    if (!camera->stale && (camera->just_empty = !camera->just_empty))
        return EAGAIN;
    int64_t arrival = camera->begun_us + PERIOD_US;
    g_usleep((gulong)MAX(arrival - camera->touched_us, 0));
    g_auto(vg_image) image = camera->stale
                                 ? stage_photograph(&camera->previous, 1, STAGE_EXPOSURE_US)
                                 : stage_photograph(&camera->set, camera->lamp, 100.0 * camera->exposure);
    bool stamped = !stage_number(&camera->set, "unstamped", 0);
    *buffer = (struct v4l2_buffer){
        index,
        buffer->type,
        write_buffer(camera, fd, index, &image),
        stamped ? V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC | V4L2_BUF_FLAG_TSTAMP_SRC_SOE : 0,
        .timestamp = {stamped ? arrival / G_USEC_PER_SEC : INT_MAX, arrival % G_USEC_PER_SEC},
        .memory = buffer->memory};
    if (stage_number(&camera->set, "damaged", 0) && index == 0) {
        memset(image.pixels, 0, (size_t)image.width * image.height);
        write_buffer(camera, fd, index, &image);
        buffer->flags |= camera->sequence % 2 ? V4L2_BUF_FLAG_ERROR : 0;
        buffer->bytesused /= camera->sequence % 2 ? 1 : 2;
    }
    camera->queued[index] = false;
    camera->sequence++;
    if (camera->stale == 0 || --camera->stale == 0)
        begin_frame(camera);
    return 0;
}

static int query_control(struct v4l2_queryctrl *query) {
    uint32_t id = query->id & ~V4L2_CTRL_FLAG_NEXT_CTRL;
    for (int i = 0; i < CONTROLS; i++)
        if (id == query->id ? RANGES[i].id == id : RANGES[i].id > id) {
            *query = RANGES[i];
            return 0;
        }
    return EINVAL;
}

static int use_control(fake *camera, struct v4l2_control *control, bool set) {
    for (int i = 0; i < CONTROLS; i++) {
        if (RANGES[i].id != control->id)
            continue;
        if (set && i == EXPOSURE && camera->controls[AUTO] != V4L2_EXPOSURE_MANUAL)
            return EACCES;
        if (set)
            camera->controls[i] = CLAMP(control->value, RANGES[i].minimum, RANGES[i].maximum);
        control->value = camera->controls[i];
        return 0;
    }
    return EINVAL;
}

static int answer(fake *camera, int fd, unsigned long request, void *argument) {
    struct v4l2_buffer *buffer = argument;
    switch (request) {
    case VIDIOC_QUERYCAP:
        *(struct v4l2_capability *)argument = (struct v4l2_capability){
            .card = "Fake IR camera", .capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
        return 0;
    case VIDIOC_ENUM_FMT:
        ((struct v4l2_fmtdesc *)argument)->pixelformat = camera->layout.pixelformat;
        return ((struct v4l2_fmtdesc *)argument)->index ? EINVAL : 0;
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
        ((struct v4l2_format *)argument)->fmt.pix = camera->layout;
        return 0;
    case VIDIOC_G_PARM:
    case VIDIOC_S_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe =
            (struct v4l2_fract){PERIOD_US, G_USEC_PER_SEC};
        return 0;
    case VIDIOC_QUERYCTRL:
        return query_control(argument);
    case VIDIOC_G_CTRL:
    case VIDIOC_S_CTRL:
        return use_control(camera, argument, request == VIDIOC_S_CTRL);
    case VIDIOC_REQBUFS:
        ((struct v4l2_requestbuffers *)argument)->count = BUFFERS;
        return ftruncate(fd, (off_t)(BUFFERS + 1) * BUFFER_BYTES) ? errno : 0;
    case VIDIOC_QUERYBUF:
        buffer->length = BUFFER_BYTES;
        buffer->m.offset = (buffer->index + 1) * BUFFER_BYTES;
        return 0;
    case VIDIOC_QBUF:
        camera->queued[buffer->index] = true;
        return 0;
    case VIDIOC_STREAMON:
        camera->streaming = true;
        return 0;
    case VIDIOC_DQBUF:
        return dequeue(camera, fd, buffer);
    default:
        return ENOTTY;
    }
}

static int serve(int fd, const struct stat *node, unsigned long request, void *argument) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *cameras;
    if (node->st_nlink == 0)
        return ENODEV;
    VG_HOLD(&lock);
    cameras = cameras ? cameras : g_hash_table_new(NULL, NULL);
    fake *camera = g_hash_table_lookup(cameras, GSIZE_TO_POINTER(node->st_ino));
    if (!camera) {
        g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
        g_hash_table_insert(cameras, GSIZE_TO_POINTER(node->st_ino), camera = plug_in(path));
        /* Kept open, so that no later file has the same inode. */
        G_GNUC_UNUSED int kept = dup(fd);
    }
    return answer(camera, fd, request, argument);
}

int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    struct stat node;
    if (_IOC_TYPE(request) != 'V' || fstat(fd, &node) != 0 || !S_ISREG(node.st_mode))
        return (int)syscall(SYS_ioctl, fd, request, argument);
    int error = serve(fd, &node, request, argument);
    errno = error;
    return error ? -1 : 0;
}
