/* Points and directions in an image: x runs right, y runs down, and pixel centres are whole numbers. */
#pragma once

#include <math.h>

typedef struct {
    float x, y;
} vg_point;

static inline vg_point vg_point_minus(vg_point a, vg_point b) {
    return (vg_point){a.x - b.x, a.y - b.y};
}

static inline vg_point vg_point_times(vg_point a, float factor) {
    return (vg_point){a.x * factor, a.y * factor};
}

/* from + steps * direction */
static inline vg_point vg_point_step(vg_point from, vg_point direction, float steps) {
    return (vg_point){from.x + steps * direction.x, from.y + steps * direction.y};
}

/* a at a share of 0, b at 1. */
static inline vg_point vg_point_between(vg_point a, vg_point b, float share) {
    return vg_point_step(a, vg_point_minus(b, a), share);
}

static inline float vg_point_dot(vg_point a, vg_point b) {
    return a.x * b.x + a.y * b.y;
}

/* Positive when b is clockwise of a on the screen. */
static inline float vg_point_cross(vg_point a, vg_point b) {
    return a.x * b.y - a.y * b.x;
}

static inline float vg_point_length(vg_point a) {
    return sqrtf(vg_point_dot(a, a));
}

static inline float vg_point_distance(vg_point a, vg_point b) {
    return vg_point_length(vg_point_minus(a, b));
}

/* Zero stays zero. */
static inline vg_point vg_point_unit(vg_point a) {
    return vg_point_times(a, 1 / (vg_point_length(a) + 1e-12f));
}

/* A quarter turn clockwise on the screen: right becomes down. */
static inline vg_point vg_point_turned(vg_point a) {
    return (vg_point){-a.y, a.x};
}

/* Coordinates laid over an image, turned and scaled but never mirrored. */
typedef struct {
    vg_point origin; /* where (0, 0) lies in the image */
    vg_point across; /* one unit of x; one unit of y is this turned clockwise */
} vg_axes;

static inline vg_point vg_axes_to_image(vg_axes axes, float x, float y) {
    return vg_point_step(vg_point_step(axes.origin, axes.across, x), vg_point_turned(axes.across), y);
}

static inline vg_point vg_axes_from_image(vg_axes axes, vg_point point) {
    vg_point offset = vg_point_minus(point, axes.origin);
    vg_point turned = {vg_point_dot(axes.across, offset), vg_point_cross(axes.across, offset)};
    return vg_point_times(turned, 1 / vg_point_dot(axes.across, axes.across));
}

/* Parallel axes whose origin is at (x, y) and whose unit is `unit`, all in the units of `axes`. */
static inline vg_axes vg_axes_within(vg_axes axes, float x, float y, float unit) {
    return (vg_axes){vg_axes_to_image(axes, x, y), vg_point_times(axes.across, unit)};
}
