/* The lines along which an image crosses one grey level. */
#pragma once

#include "common/image/image.h"
#include "common/image/point.h"

/* A closed line whose points are one pixel apart. It lasts only for the call. */
typedef void vg_contour_visitor(void *context, const vg_point *points, int count);

/* Visits the outline of every region brighter than `level`, and of every hole in one, that is at least
 * `shortest` pixels long. The brighter side is on the right of the way it runs, and the frame closes a region
 * that reaches it. */
void vg_contours_trace(vg_view image, int level, int shortest, vg_contour_visitor *visit, void *context);

/* Fills `levels` with grey levels that share out the image's edges evenly, the most telling first: the
 * median, then the quartiles, and so on. Returns how many differ; 0 for a flat image. */
int vg_contour_levels(vg_view image, int *levels, int most);
