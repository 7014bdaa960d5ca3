#include "services/liveness/coding.h"

#include "common/base/simd.h"

/* Comparing two vectors gives -1 in each lane where the comparison holds. */
typedef float eight __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t eight_ints __attribute__((vector_size(32), aligned(4), may_alias));
typedef uint32_t eight_bits __attribute__((vector_size(32)));

#define AT(row, x) (*(const eight *)((row) + (x)))
#define MAGNITUDE(values) ((eight)((eight_ints)(values)&INT32_MAX))

static const float CONTRAST = 0.15f; /* the paper's t */

VG_HOT void vg_code_signs(float *const *responses, int filters, float rounding, int from, int to,
                          int32_t *codes) {
    for (int x = from; x < to; x += 8) {
        eight_ints code = {0};
        for (int i = filters; i-- > 0;)
            code = code + code - (AT(responses[i], x) > rounding);
        *(eight_ints *)(codes + x) = code;
    }
}

VG_HOT void vg_code_grades(float *const *responses, int filters, const float *limits, int from, int to,
                           int32_t *codes) {
    for (int x = from; x < to; x += 8) {
        eight strength = {0};
        for (int i = vg_first_graded(filters); i < filters; i++)
            strength += MAGNITUDE(AT(responses[i], x));
        eight_ints grade = {0};
        for (int i = 0; i < VG_GRADES - 1; i++)
            grade -= strength > limits[i];
        *(eight_ints *)(codes + x) |= grade << filters;
    }
}

/* The inter-channel code is the angle between a pixel's responses and the mean of its neighbours', in eighths
 * of pi. Comparing the signed square of its cosine with those of the boundaries needs no root and no
 * arccosine. */
VG_INLINE void quantise_angle(const eight *dot, const eight *norms, eight_ints *code) {
    static const float BOUNDARIES[VG_INTER_CODES - 1] = {0.85355339f,  0.5f,  0.14644661f, 0,
                                                         -0.14644661f, -0.5f, -0.85355339f};
    eight square = *dot * MAGNITUDE(*dot);
    *code = (eight_ints){0};
#pragma GCC unroll 8
    for (int i = 0; i < VG_INTER_CODES - 1; i++)
        *code -= square < BOUNDARIES[i] * *norms;
}

VG_HOT void vg_code_contrasts(float *const *const rows[3], int filters, int from, int to,
                              int32_t *const *codes) {
    /* Row and column of each neighbour, clockwise from the top left, which is bit 0. */
    static const int RING[8][2] = {{0, -1}, {0, 0}, {0, 1}, {1, 1}, {2, 1}, {2, 0}, {2, -1}, {1, -1}};
    for (int x = from; x < to; x += 8) {
        eight dot = {0}, own_norm = {0}, ring_norm = {0};
        eight_ints intra[VG_MAX_FILTERS], inter;
        for (int i = 0; i < filters; i++) {
            eight centre = AT(rows[1][i], x), ring[2] = {0};
            /* |neighbour - centre| < t |centre| between two floats of one sign, and so between their bits
             * taken as integers. After a shift to the bottom of the range, one comparison tests both ends. */
            eight_bits shift = (eight_bits)(centre * (1 - CONTRAST)) + 0x80000001u;
            eight_ints last = (eight_ints)((eight_bits)(centre * (1 + CONTRAST)) - shift - 1), code[2] = {0};
#pragma GCC unroll 8
            for (int bit = 7; bit >= 0; bit--) {
                eight neighbour = AT(rows[RING[bit][0]][i], x + RING[bit][1]);
                code[bit / 4] = 2 * code[bit / 4] - ((eight_ints)((eight_bits)neighbour - shift) > last);
                ring[bit % 2] += neighbour;
            }
            eight around = ring[0] + ring[1];
            intra[i] = (code[1] << 4 | code[0]) * VG_INTER_CODES & (centre != 0);
            dot += centre * around;
            own_norm += centre * centre;
            ring_norm += around * around;
        }
        eight norms = own_norm * ring_norm;
        quantise_angle(&dot, &norms, &inter);
        for (int i = 0; i < filters; i++)
            *(eight_ints *)(codes[i] + x) = intra[i] | inter;
    }
}
