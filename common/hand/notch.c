#include "common/hand/notch.h"

#include "common/base/simd.h"
#include "common/hand/contour.h"
#include "common/image/warp.h"

#include <string.h>

/* A notch is looked for with arms of these lengths along the contour: short ones for the stubs of fingers cut
 * off by the frame, long ones for the round valleys of a near, spread hand. */
static const int ARMS[] = {20, 12, 7, 4};

enum {
    LONGEST_ARM = 20,
    SHORTEST_CONTOUR = 12,
};

static const float SHALLOWEST = 0.58f; /* depth over arm: 1 for a slit, 0.71 for a square corner */
static const float SAME_PLACE = 3;     /* pixels */
static const float FAINTEST = 4;       /* grey levels */

typedef struct {
    vg_notches *notches;
    vg_view image;
    int level;
    float faintest;
    int length;
} search;

static void keep(vg_notches *notches, const vg_notch *notch) {
    vg_notch *rival = NULL;
    for (int i = 0; i < notches->count && !rival; i++) {
        vg_notch *other = &notches->at[i];
        vg_point apart = vg_point_minus(other->end, notch->end);
        if (vg_point_dot(apart, apart) < SAME_PLACE * SAME_PLACE && other->polarity == notch->polarity &&
            vg_point_dot(other->outward, notch->outward) > 0.7f)
            rival = other;
    }
    if (!rival && notches->count < VG_MOST_NOTCHES) {
        notches->at[notches->count++] = *notch;
        return;
    }
    if (!rival) {
        rival = notches->at;
        for (int i = 1; i < notches->count; i++)
            rival = notches->at[i].strength < rival->strength ? &notches->at[i] : rival;
    }
    if (notch->strength > rival->strength)
        *rival = *notch;
}

/* `tip` has `arm` points on either side of it. */
static void consider(const search *job, const vg_point *tip, int arm) {
    vg_view image = job->image;
    if (tip->x < 1 || tip->y < 1 || tip->x > image.width - 2 || tip->y > image.height - 2)
        return;
    float area = 0; /* its sign tells an inlet of dark from a spit of bright */
    for (int i = -arm; i < arm; i++)
        area += vg_point_cross(vg_point_minus(tip[i], tip[-arm]), vg_point_minus(tip[i + 1], tip[-arm]));
    vg_point mouth = vg_point_between(tip[-arm], tip[arm], 0.5f);
    vg_notch notch = {*tip, vg_point_unit(vg_point_minus(mouth, *tip)), area < 0 ? 1 : -1, 0, job->level,
                      true};
    float inlet = vg_view_sample(image, vg_point_between(tip[-arm * 2 / 3], tip[arm * 2 / 3], 0.5f));
    float behind = vg_view_sample(image, vg_point_step(*tip, notch.outward, -4));
    float contrast = notch.polarity * (behind - inlet);
    notch.strength = contrast * vg_point_distance(mouth, *tip);
    if (contrast >= job->faintest)
        keep(job->notches, &notch);
}

/* The square of how far each point lies from the middle of the chord between its arms. */
VG_HOT static void measure_depths(const vg_point *restrict points, int count, int arm,
                                  float *restrict depths) {
    for (int i = 0; i < count; i++) {
        float x = (points[i - arm].x + points[i + arm].x) / 2 - points[i].x;
        float y = (points[i - arm].y + points[i + arm].y) / 2 - points[i].y;
        depths[i] = x * x + y * y;
    }
}

static bool is_deepest(const float *depths, int count, int at, int reach) {
    for (int i = 1; i <= reach; i++)
        if (depths[at + i - (at + i >= count ? count : 0)] > depths[at] ||
            depths[at - i + (at < i ? count : 0)] > depths[at])
            return false;
    return true;
}

static void search_contour(void *context, const vg_point *points, int count) {
    search *job = context;
    job->length += count;
    g_autofree vg_point *wrapped = g_new(vg_point, count + 2 * LONGEST_ARM);
    g_autofree float *depths = g_new(float, count);
    vg_point *ring = wrapped + LONGEST_ARM;
    int wrap = MIN(count, LONGEST_ARM);
    memcpy(ring - wrap, points + count - wrap, wrap * sizeof *points);
    memcpy(ring, points, count * sizeof *points);
    memcpy(ring + count, points, wrap * sizeof *points);
    for (size_t a = 0; a < G_N_ELEMENTS(ARMS); a++) {
        int arm = ARMS[a];
        if (count < arm * 5 / 2)
            continue;
        measure_depths(ring, count, arm, depths);
        float least = SHALLOWEST * SHALLOWEST * arm * arm;
        for (int i = 0; i < count; i++)
            if (depths[i] > least && is_deepest(depths, count, i, arm / 2))
                consider(job, ring + i, arm);
    }
}

int vg_notches_add(vg_notches *notches, vg_view image, int level, float faintest) {
    for (int i = 0; i < notches->count; i++)
        notches->at[i].fresh = false;
    search job = {notches, image, level, MAX(faintest, FAINTEST)};
    vg_contours_trace(image, level, SHORTEST_CONTOUR, search_contour, &job);
    return job.length;
}
