#include "services/matcher/sieve.h"

#include <math.h>
#include <string.h>

enum {
    BASES = VG_SIEVE_DIRECTIONS / VG_VECTOR_BYTES,
    PICKS_A_BASIS = VG_SIEVE_PICKS / BASES,
    HALF = VG_VECTOR_BYTES / 2,
    DIGITS = 7,                                      /* of a tally */
    POSE_SLOTS = (VG_SCAN_LIKELY_POSES + 3) / 4 * 4, /* whole vectors */
    CACHE_LINE = 64,
};
G_STATIC_ASSERT(VG_SCAN_LIKELY_POSES <= 64 && 4 * VG_SIEVE_PICKS <= 1 << DIGITS && VG_SIEVE_PICKS == 32);

/* A basis is the Walsh-Hadamard one after these coordinates have changed sign. Any random bits will do. */
static const uint32_t FLIPS[BASES][VG_VECTOR_BYTES / 32] = {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
                                                            {0xa4093822, 0x299f31d0, 0x082efa98, 0xec4e6c89},
                                                            {0x452821e6, 0x38d01377, 0xbe5466cf, 0x34e90c6c},
                                                            {0xc0ac29b7, 0xc97c50dd, 0x3f84d5b5, 0xb5470917}};
/* How much a pick's agreement with the pose counts, against its undoing the error of the earlier picks. */
static const float AGREEMENT = 7;

VG_INLINE void flip(int basis, float *vector) {
    for (int word = 0; word < VG_VECTOR_BYTES / 32; word++)
#pragma omp simd
        for (int bit = 0; bit < 32; bit++)
            vector[32 * word + bit] *= (float)(1 - 2 * (int)(FLIPS[basis][word] >> bit & 1));
}

/* Orthonormal, and its own inverse. */
VG_INLINE void hadamard(float *vector) {
    for (int span = 1; span < VG_VECTOR_BYTES; span *= 2) {
        float mixed[VG_VECTOR_BYTES];
        for (int i = 0; i < HALF; i++) {
            mixed[i] = vector[2 * i] + vector[2 * i + 1];
            mixed[HALF + i] = vector[2 * i] - vector[2 * i + 1];
        }
        for (int i = 0; i < VG_VECTOR_BYTES; i++)
            vector[i] = (float)M_SQRT1_2 * mixed[i];
    }
}

VG_HOT void vg_sieve_set(vg_sieve_block *block, size_t place, const int8_t *row) {
    uint64_t bit = UINT64_C(1) << place % 64;
    for (int basis = 0; basis < BASES; basis++) {
        float vector[VG_VECTOR_BYTES];
        for (int i = 0; i < VG_VECTOR_BYTES; i++)
            vector[i] = row[i];
        flip(basis, vector);
        hadamard(vector);
        for (int i = 0; i < VG_VECTOR_BYTES; i++) {
            uint64_t *word = (uint64_t *)&block->signs[basis * VG_VECTOR_BYTES + i] + place / 64;
            *word = (*word & ~bit) | (bit & -(uint64_t)(vector[i] > 0));
        }
    }
}

/* Picks the coordinates that reach furthest in the direction of `sign`, and marks them with it in `picked`.
 */
VG_INLINE void pick_extremes(const float *wanted, int basis, float sign, float *picked, uint16_t *picks) {
    int32_t keys[VG_VECTOR_BYTES]; /* each holds its own place in its low bits */
    for (int i = 0; i < VG_VECTOR_BYTES; i++)
        keys[i] = (int32_t)(4096 * sign * wanted[i]) * VG_VECTOR_BYTES + i;
    int32_t last = INT32_MAX;
    for (int pick = 0; pick < PICKS_A_BASIS; pick++) {
        int32_t best = INT32_MIN;
        for (int i = 0; i < VG_VECTOR_BYTES; i++) {
            int32_t key = keys[i] < last ? keys[i] : INT32_MIN;
            best = MAX(best, key);
        }
        last = best;
        int at = best & (VG_VECTOR_BYTES - 1);
        picked[at] += sign;
        picks[basis * PICKS_A_BASIS + pick] = (basis * VG_VECTOR_BYTES + at) * sizeof(vg_sieve_bits);
    }
}

/* A matching pursuit, one basis at a time. */
VG_HOT static void pick_directions(const int16_t *pose, uint16_t picks[2][VG_SIEVE_PICKS]) {
    float unit[VG_VECTOR_BYTES], error[VG_VECTOR_BYTES] = {0};
    for (int i = 0; i < VG_VECTOR_BYTES; i++)
        unit[i] = (float)pose[i] / VG_SCAN_POSE_LENGTH;
    for (int basis = 0; basis < BASES; basis++) {
        float wanted[VG_VECTOR_BYTES], picked[VG_VECTOR_BYTES] = {0}, along = 0;
        for (int i = 0; i < VG_VECTOR_BYTES; i++)
            wanted[i] = AGREEMENT * unit[i] - error[i];
        flip(basis, wanted);
        hadamard(wanted);
        pick_extremes(wanted, basis, -1, picked, picks[0]);
        pick_extremes(wanted, basis, 1, picked, picks[1]);
        hadamard(picked);
        flip(basis, picked);
#pragma omp simd reduction(+ : along)
        for (int i = 0; i < VG_VECTOR_BYTES; i++)
            along += picked[i] * unit[i];
        for (int i = 0; i < VG_VECTOR_BYTES; i++)
            error[i] += picked[i] - along * unit[i];
    }
}

void vg_sieve_query_fill(const vg_scan_query *poses, vg_sieve_query *query) {
    query->count = MIN(poses->count, VG_SCAN_LIKELY_POSES);
    for (size_t i = 0; i < query->count; i++)
        pick_directions(poses->poses[i], query->picks[i]);
}

/* A full adder for every row: adds two bits to a digit, and leaves the carry in the first. */
VG_INLINE void add_two(vg_sieve_bits *digit, vg_sieve_bits *first, const vg_sieve_bits *second) {
    vg_sieve_bits differ = *first ^ *second, carry = (*first & *second) | (differ & *digit);
    *digit ^= differ;
    *first = carry;
}

/* Adds sixteen signs to each row's tally, by a tree of full adders (the method of Harley and Seal). */
VG_INLINE void add_sixteen(vg_sieve_bits *tally, const vg_sieve_block *block, const uint16_t *picks) {
    vg_sieve_bits waiting[5]; /* a carry of each weight, until there is a second to add with it */
#pragma GCC unroll 16
    for (int i = 0; i < 16; i++) {
        vg_sieve_bits carry = *(const vg_sieve_bits *)((const char *)block + picks[i]);
        int pairs = __builtin_ctz(~i);
#pragma GCC unroll 4
        for (int digit = 0; digit < pairs; digit++)
            add_two(&tally[digit], &carry, &waiting[digit]);
        waiting[pairs] = carry;
    }
#pragma GCC unroll 4
    for (int digit = 4; digit < DIGITS; digit++)
        add_two(&tally[digit], &waiting[4], &(vg_sieve_bits){0});
}

/* A tally starts at 63 + lead and gains the signs against. Inverting its digits takes it from 127, and it
 * then gains the signs along. That leaves 64 + along - against - lead, whose top digit is the answer. */
VG_INLINE void vote(const vg_sieve_block *block, const uint16_t picks[2][VG_SIEVE_PICKS],
                    const vg_sieve_bits *start, vg_sieve_bits *passed) {
    vg_sieve_bits tally[DIGITS];
#pragma GCC unroll 8
    for (int digit = 0; digit < DIGITS; digit++)
        tally[digit] = start[digit];
    add_sixteen(tally, block, picks[0]);
    add_sixteen(tally, block, picks[0] + 16);
#pragma GCC unroll 8
    for (int digit = 0; digit < DIGITS; digit++)
        tally[digit] = ~tally[digit];
    add_sixteen(tally, block, picks[1]);
    add_sixteen(tally, block, picks[1] + 16);
    *passed = tally[DIGITS - 1];
}

VG_HOT size_t vg_sieve(const vg_sieve_query *query, const vg_sieve_block *block, const vg_sieve_block *next,
                       const vg_sieve_bits *among, int lead, uint32_t first, vg_sieve_hit *hits) {
    enum {
        FETCHED_A_POSE = sizeof *next / CACHE_LINE / VG_SCAN_LIKELY_POSES + 1
    };
    vg_sieve_bits start[DIGITS], passed[POSE_SLOTS], in_any = {0};
    memset(passed + query->count, 0, (POSE_SLOTS - query->count) * sizeof *passed);
    for (int digit = 0; digit < DIGITS; digit++)
        start[digit] = (vg_sieve_bits){0} - (uint64_t)(((1 << (DIGITS - 1)) - 1 + lead) >> digit & 1);
    for (size_t pose = 0; pose < query->count; pose++) {
        for (size_t line = 0; line < FETCHED_A_POSE; line++)
            __builtin_prefetch(
                (const char *)next + (pose * FETCHED_A_POSE + line) * CACHE_LINE % sizeof *next, 0, 2);
        vote(block, query->picks[pose], start, &passed[pose]);
        in_any |= passed[pose];
    }
    in_any &= *among;
    size_t count = 0;
    for (int word = 0; word < VG_SIEVE_WORDS; word++) {
        uint64_t by_pose[POSE_SLOTS];
        for (size_t pose = 0; pose < POSE_SLOTS; pose++)
            by_pose[pose] = passed[pose][word];
        for (uint64_t rest = in_any[word]; rest; rest &= rest - 1) {
            uint64_t bit = __builtin_ctzll(rest), poses = 0;
#pragma omp simd reduction(| : poses)
            for (uint64_t pose = 0; pose < POSE_SLOTS; pose++)
                poses |= (by_pose[pose] >> bit & 1) << pose;
            hits[count++] = (vg_sieve_hit){poses, first + 64 * word + bit};
        }
    }
    return count;
}
