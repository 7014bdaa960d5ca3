#include "common/hand/shape.h"

#include "common/image/warp.h"

enum {
    /* The flank points of the breadth line. Spreading the fingers moves those above, and the thumb those
     * below. */
    BREADTH_FIRST = 8,
    BREADTH_COUNT = 6,
    THUMB_LAST = 25, /* below this, the flanks turn in to the wrist */
};

static const float BREADTH_LINE = (BREADTH_FIRST + (BREADTH_COUNT - 1) / 2.0f) / VG_FLANK_POINTS_PER_SPAN;

/* How far from the palm's axis its edge lies on the breadth line, in spans. */
static const float NEAREST_EDGE = 0.6f, FARTHEST_EDGE = 1.28f;
static const float USUAL_EDGE = 0.92f, THUMB_SIDE_NEARER_BY = 0.085f, UNUSUAL_BY = 0.24f;

static const float SURE_OF_SIDE = 0.1f;

typedef struct {
    float reach[VG_FLANK_POINTS]; /* from the axis, in spans */
    bool in_view[VG_FLANK_POINTS];
} profile;

static profile profile_of(vg_view frame, const vg_hand *hand, int flank) {
    vg_axes axes = vg_hand_axes(hand);
    profile edge;
    for (int i = 0; i < VG_FLANK_POINTS; i++) {
        vg_point point = hand->flanks[flank][i];
        edge.reach[i] = fabsf(vg_axes_from_image(axes, point).x);
        edge.in_view[i] = vg_view_holds(frame, vg_point_step(point, axes.across, flank ? 0.03f : -0.03f));
    }
    return edge;
}

static bool is_palm_edge(const profile *edge, int i) {
    return edge->in_view[i] && edge->reach[i] > NEAREST_EDGE && edge->reach[i] < FARTHEST_EDGE;
}

/* An edge that is hidden, or is really that of a thumb held close, is taken to be where it usually is. */
static float breadth_reach(const profile *edge, float usual) {
    float sum = 0, count = 0;
    for (int i = BREADTH_FIRST; i < BREADTH_FIRST + BREADTH_COUNT; i++)
        if (edge->in_view[i] && fabsf(edge->reach[i] - usual) < UNUSUAL_BY)
            sum += edge->reach[i], count++;
    return count >= 2 ? sum / count : usual;
}

/* The thumb's side narrows below the knuckle and then flares; the other side is straight or bulges. */
static float thumb_likeness(const profile *edge) {
    float widest = 0, waist = 0;
    for (int i = 0; i < THUMB_LAST; i++) {
        if (!is_palm_edge(edge, i))
            continue;
        widest = MAX(widest, edge->reach[i]);
        float flare = 0;
        for (int below = i; below < MIN(i + 8, THUMB_LAST); below++)
            flare = MAX(flare, edge->reach[below] - edge->reach[i]);
        if (i >= BREADTH_FIRST)
            waist = MAX(waist, MIN(widest - edge->reach[i], 0.3f) + MIN(flare, 0.3f));
    }
    int middle = BREADTH_FIRST + 1;
    if (!is_palm_edge(edge, middle))
        return 0.3f; /* hidden: between what the two sides usually show */
    float taper = is_palm_edge(edge, 1) ? edge->reach[1] - edge->reach[middle] : 0;
    return waist + taper / 2 + USUAL_EDGE - edge->reach[middle];
}

void vg_shape_measure(vg_view frame, float lean, vg_hand *hand) {
    profile edges[2] = {profile_of(frame, hand, 0), profile_of(frame, hand, 1)};
    /* The little finger's valley is the lowest, so against the valley line the fingers lean to the thumb. */
    float thumb_on_right = thumb_likeness(&edges[1]) - thumb_likeness(&edges[0]) + 0.8f * lean;
    hand->side = thumb_on_right > SURE_OF_SIDE    ? VG_SIDE_RIGHT
                 : thumb_on_right < -SURE_OF_SIDE ? VG_SIDE_LEFT
                                                  : VG_SIDE_UNKNOWN;

    for (int flank = 0; flank < 2; flank++) {
        float outward = flank ? 1 : -1,
              usual = USUAL_EDGE - outward * vg_thumb_direction(hand->side) * THUMB_SIDE_NEARER_BY;
        float reach = breadth_reach(&edges[flank], usual);
        hand->breadth[flank] = vg_axes_to_image(vg_hand_axes(hand), outward * reach, BREADTH_LINE);
    }
}

float vg_shape_doubt(vg_view frame, const vg_hand *hand) {
    enum {
        ROWS = BREADTH_FIRST + BREADTH_COUNT
    };
    float doubt = 0;
    for (int flank = 0; flank < 2; flank++) {
        profile edge = profile_of(frame, hand, flank);
        for (int i = 1; i <= ROWS; i++) {
            vg_point usual = vg_axes_to_image(vg_hand_axes(hand), flank ? 1.1f : -1.1f,
                                              (float)i / VG_FLANK_POINTS_PER_SPAN);
            float bend = fabsf(edge.reach[i - 1] + edge.reach[i + 1] - 2 * edge.reach[i]);
            if (is_palm_edge(&edge, i))
                doubt += CLAMP(bend / 0.04f - 0.3f, 0, 1);
            else
                doubt += vg_view_holds(frame, usual) ? 1 : 0.5f;
        }
    }
    return doubt / (2 * ROWS);
}

vg_hand vg_shape_typical(vg_axes axes) {
    vg_hand hand = {.confidence = 1, .valleys[1] = vg_axes_to_image(axes, 0, -0.13f)};
    for (int flank = 0; flank < 2; flank++) {
        float outward = flank ? 1 : -1;
        hand.valleys[2 * flank] = vg_axes_to_image(axes, outward / 2, 0);
        hand.breadth[flank] = vg_axes_to_image(axes, outward * USUAL_EDGE, BREADTH_LINE);
        for (int i = 0; i < VG_FLANK_POINTS; i++)
            hand.flanks[flank][i] =
                vg_axes_to_image(axes, outward * FARTHEST_EDGE, (float)i / VG_FLANK_POINTS_PER_SPAN);
    }
    return hand;
}
