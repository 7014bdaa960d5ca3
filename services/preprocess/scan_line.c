#include "services/preprocess/scan_line.h"

#include "common/hand/contour.h"
#include "common/hand/shape.h"
#include "common/image/plane.h"
#include "common/image/warp.h"

enum {
    WORKING_PIXELS = 110000,
    CROSSINGS = 8, /* two for each of four fingers */
    DISK_RADIUS = 12,
    SHORTEST_SPAN = 16,
};

/* Otsu's threshold: the level with the most variance between the two sides of it. */
static int otsu_level(vg_view image) {
    double counts[256] = {0}, total = (double)image.width * image.height, sum = 0;
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++) {
            counts[vg_view_row(image, y)[x]]++;
            sum += vg_view_row(image, y)[x];
        }
    int best = 255;
    double below = 0, sum_below = 0, most = 0;
    for (int level = 0; level < 255; level++) {
        below += counts[level];
        sum_below += level * counts[level];
        double apart = sum_below * total - sum * below,
               variance = apart * apart / MAX(below * (total - below), 1);
        if (variance > most)
            most = variance, best = level;
    }
    return best;
}

/* Low-pass, binarise and dilate: 255 on the hand. */
static vg_image silhouette_of(vg_view image, int *level) {
    g_auto(vg_plane) plane = vg_plane_of(image, 3);
    vg_plane_blur(&plane, 1);
    g_auto(vg_image) smooth = vg_plane_to_image(&plane);
    *level = otsu_level(vg_image_view(&smooth));
    vg_image mask = vg_image_new(image.width, image.height);
    for (int y = 1; y < image.height - 1; y++)
        for (int x = 1; x < image.width - 1; x++) {
            const uint8_t *at = smooth.pixels + y * image.width + x;
            int brightest = MAX(MAX(at[-1], at[1]), MAX(at[-image.width], at[image.width]));
            mask.pixels[y * image.width + x] = MAX(brightest, *at) > *level ? 255 : 0;
        }
    return mask;
}

static void keep_longest(void *context, const vg_point *points, int count) {
    GArray *longest = context;
    if ((guint)count > longest->len)
        g_array_append_vals(g_array_set_size(longest, 0), points, count);
}

static vg_point point_at(const GArray *outline, int index) {
    return g_array_index(outline, vg_point, index % outline->len);
}

/* Finds where the outline crosses the line at `offset` along `toward`, from left to right as seen with
 * `toward` up. True if there are exactly eight places. */
static bool cross(const GArray *outline, vg_point toward, float offset, int at[CROSSINGS]) {
    int count = 0;
    for (int i = 0; i < (int)outline->len; i++) {
        vg_point point = point_at(outline, i);
        if ((vg_point_dot(point, toward) > offset) ==
            (vg_point_dot(point_at(outline, i + 1), toward) > offset))
            continue;
        if (count == CROSSINGS)
            return false;
        int place = count++;
        for (;
             place > 0 && vg_point_cross(toward, vg_point_minus(point, point_at(outline, at[place - 1]))) < 0;
             place--)
            at[place] = at[place - 1];
        at[place] = i;
    }
    return count == CROSSINGS;
}

static int hand_in_disk(vg_view mask, vg_point centre) {
    int count = 0;
    for (int dy = -DISK_RADIUS; dy <= DISK_RADIUS; dy++)
        for (int dx = -DISK_RADIUS; dx <= DISK_RADIUS; dx++) {
            int x = (int)centre.x + dx, y = (int)centre.y + dy;
            if (dx * dx + dy * dy <= DISK_RADIUS * DISK_RADIUS && vg_view_holds(mask, (vg_point){x, y}))
                count += vg_view_row(mask, y)[x] > 0;
        }
    return count;
}

/* The disk method: between two crossings, the valley is where a disk on the outline holds the most hand.
 * False if the outline does not run from one to the other round a hollow. */
static bool find_valley(vg_view mask, const GArray *outline, int from, int to, vg_point *valley) {
    int count = (int)outline->len, length = (to - from + count) % count, most = 0;
    for (int i = 0; i <= length && length < count / 4; i++) {
        int hand = hand_in_disk(mask, point_at(outline, from + i));
        if (hand > most)
            most = hand, *valley = point_at(outline, from + i);
    }
    return most > 0.6 * M_PI * DISK_RADIUS * DISK_RADIUS;
}

/* Moves a line in from the side of the frame that `toward` points at, until it passes through four fingers.
 */
static bool scan(vg_view mask, const GArray *outline, vg_point toward, vg_point valleys[2]) {
    int first = (int)MAX(0, vg_point_dot((vg_point){mask.width, mask.height}, toward));
    int length = toward.x != 0 ? mask.width : mask.height, at[CROSSINGS];
    for (int step = 0; step < length; step++)
        if (cross(outline, toward, first - step, at))
            return find_valley(mask, outline, at[1], at[2], &valleys[0]) &&
                   find_valley(mask, outline, at[5], at[6], &valleys[1]) &&
                   vg_point_cross(toward, vg_point_minus(valleys[1], valleys[0])) > SHORTEST_SPAN;
    return false;
}

vg_advice vg_scan_line_find(vg_view frame, vg_hand *hand) {

    int factor = vg_shrink_factor(frame, WORKING_PIXELS), level;
    g_auto(vg_image) small = vg_image_shrink(frame, factor);
    g_auto(vg_image) mask = silhouette_of(vg_image_view(&small), &level);
    g_autoptr(GArray) outline = g_array_new(false, false, sizeof(vg_point));
    vg_contours_trace(vg_image_view(&mask), 127, 8 * SHORTEST_SPAN, keep_longest, outline);
    /* The paper scans from the right, where its fingers point. The other sides are tried after it. */
    vg_point toward = {1, 0}, valleys[2] = {0};
    for (int turn = 0; turn < 4; turn++, toward = vg_point_turned(toward))
        if (scan(vg_image_view(&mask), outline, toward, valleys)) {
            *hand = vg_shape_typical(
                vg_valley_axes(vg_point_unshrunk(valleys[0], factor), vg_point_unshrunk(valleys[1], factor)));
            hand->level = level;
            return VG_ADVICE_NONE;
        }
    return VG_ADVICE_SPREAD_FINGERS;
}
