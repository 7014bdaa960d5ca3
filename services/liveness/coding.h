/* Turning one row of a stage's responses into histogram bins. Each function fills codes[from .. to - 1], and
 * may use the slack of a plane's row beyond. */
#pragma once

#include "services/liveness/design.h"

#include <stdint.h>

/* Bit i is set where filter i's response exceeds `rounding`, the most that a flat area could give. */
void vg_code_signs(float *const *responses, int filters, float rounding, int from, int to, int32_t *codes);

/* The strength that is graded: the summed magnitudes of the responses from this filter on, the finer half. */
static inline int vg_first_graded(int filters) {
    return filters / 2;
}

/* Adds, above the sign bits, how many of the VG_GRADES - 1 limits that strength exceeds. */
void vg_code_grades(float *const *responses, int filters, const float *limits, int from, int to,
                    int32_t *codes);

/* The paper's joint code, intra-channel x VG_INTER_CODES + inter-channel, in codes[filter]. `rows` holds the
 * responses of the rows above, at and below the pixels. */
void vg_code_contrasts(float *const *const rows[3], int filters, int from, int to, int32_t *const *codes);
