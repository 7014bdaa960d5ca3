#include "common/hand/contour.h"

#include "common/base/simd.h"

#include <stdlib.h>
#include <string.h>

enum {
    FAINTEST_EDGE = 4, /* grey levels between neighbours; less is noise or shading */
};

typedef struct {
    vg_view image;
    float level;
    int stride;      /* of the two maps, which have a dark border of one pixel */
    uint8_t *bright; /* 1 above the level */
    uint8_t *starts; /* 1 at a bright pixel under a dark one, until a contour has passed between them */
    vg_point *points;
    int count, room;
} tracer;

VG_HOT static void mark_row(const uint8_t *restrict row, int width, uint8_t level,
                            const uint8_t *restrict above, uint8_t *restrict bright,
                            uint8_t *restrict starts) {
    for (int x = 0; x < width; x++) {
        bright[x] = row[x] > level;
        starts[x] = bright[x] > above[x];
    }
}

/* Where the level is crossed between bright pixel (x, y) and its dark neighbour (x + dx, y + dy). */
static vg_point crossing(const tracer *trace, int x, int y, int dx, int dy) {
    vg_view image = trace->image;
    float share = 0.5f;
    if ((unsigned)(x + dx) < (unsigned)image.width && (unsigned)(y + dy) < (unsigned)image.height) {
        float inner = vg_view_row(image, y)[x], outer = vg_view_row(image, y + dy)[x + dx];
        share = (inner - trace->level) / (inner - outer);
    }
    return (vg_point){x + share * dx, y + share * dy};
}

static void append(tracer *trace, vg_point point) {
    if (trace->count == trace->room) {
        trace->room *= 2;
        trace->points = g_renew(vg_point, trace->points, trace->room);
    }
    trace->points[trace->count++] = point;
}

/* Walks the cracks between bright and dark pixels, dropping a point after each pixel of distance. Bright
 * pixels that touch only at a corner stay apart, which keeps a thin slanting gap between fingers open. */
static void follow(tracer *trace, int start_x, int start_y) {
    int x = start_x, y = start_y, dx = 1, dy = 0; /* the dark side is (dy, -dx) */
    vg_point last = crossing(trace, x, y, 0, -1);
    float due = 0;
    trace->count = 0;
    do {
        int at = (y + 1) * trace->stride + x + 1, ahead = at + dy * trace->stride + dx, old_dx = dx;
        if (dx == 1)
            trace->starts[at] = 0;
        if (!trace->bright[ahead]) {
            dx = -dy, dy = old_dx;
        } else if (trace->bright[ahead - dx * trace->stride + dy]) {
            x += dx + dy, y += dy - dx;
            dx = dy, dy = -old_dx;
        } else {
            x += dx, y += dy;
        }
        vg_point next = crossing(trace, x, y, dy, -dx);
        float length = vg_point_distance(last, next);
        while (due < length) {
            append(trace, vg_point_between(last, next, due / length));
            due++;
        }
        due -= length;
        last = next;
    } while (x != start_x || y != start_y || dx != 1);
}

void vg_contours_trace(vg_view image, int level, int shortest, vg_contour_visitor *visit, void *context) {
    int stride = image.width + 2;
    size_t size = (size_t)stride * (image.height + 2);
    g_autofree uint8_t *maps = g_malloc0(2 * size);
    tracer trace = {image, level + 0.5f, stride, maps, maps + size, g_new(vg_point, 2048), 0, 2048};
    for (int y = 0; y < image.height; y++) {
        int at = (y + 1) * stride + 1;
        mark_row(vg_view_row(image, y), image.width, (uint8_t)level, maps + at - stride, maps + at,
                 trace.starts + at);
    }
    const uint8_t *start = trace.starts, *end = trace.starts + size;
    while ((start = memchr(start, 1, end - start))) {
        int at = (int)(start - trace.starts);
        follow(&trace, at % stride - 1, at / stride - 1);
        if (trace.count >= shortest)
            visit(context, trace.points, trace.count);
    }
    g_free(trace.points);
}

static void count_edge(int *changes, int a, int b) {
    if (abs(a - b) >= FAINTEST_EDGE) {
        changes[MIN(a, b)]++;
        changes[MAX(a, b)]--;
    }
}

int vg_contour_levels(vg_view image, int *levels, int most) {
    int changes[256] = {0};
    for (int y = 0; y + 2 < image.height; y += 3)
        for (int x = 0; x + 2 < image.width; x += 3) {
            const uint8_t *at = vg_view_row(image, y) + x;
            count_edge(changes, at[0], at[2]);
            count_edge(changes, at[0], at[2 * image.stride]);
        }
    /* One running sum gives the length of contour at each level, and a second the length up to it. */
    double below[256], total = 0;
    for (int level = 0, length = 0; level < 256; level++) {
        length += changes[level];
        below[level] = total += (double)length / (level + 16);
    }
    bool taken[256] = {false};
    int count = 0;
    for (int i = 1; i <= most && total > 0; i++) {
        int first = 1 << (g_bit_storage(i) - 1), level = 0;
        while (below[level] < total * (2 * (i - first) + 1) / (2 * first))
            level++;
        if (!taken[level])
            levels[count++] = level;
        taken[level] = true;
    }
    return count;
}
