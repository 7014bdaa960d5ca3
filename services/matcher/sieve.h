/* The first step of a large search: it tries the likely poses of the probe on 256 rows at once, with bit
 * operations.
 *
 * A row is reduced to its signs along 512 fixed directions. A pose names the few directions that add up most
 * nearly to itself, and each gives a row a vote if its sign agrees. */
#pragma once

#include "common/template/scan.h"

enum {
    VG_SIEVE_ROWS = 256,
    VG_SIEVE_WORDS = VG_SIEVE_ROWS / 64,
    VG_SIEVE_DIRECTIONS = 4 * VG_VECTOR_BYTES,
    VG_SIEVE_PICKS = 32, /* the directions that a pose lies along, and as many that it lies against */
};

/* One bit of each row. */
typedef uint64_t vg_sieve_bits __attribute__((vector_size(VG_SIEVE_ROWS / 8), aligned(8), may_alias));

typedef struct {
    vg_sieve_bits signs[VG_SIEVE_DIRECTIONS];
} vg_sieve_block;

/* Sets the signs of one row of the block. A row of zeros wipes them. */
void vg_sieve_set(vg_sieve_block *block, size_t place, const int8_t *row);

typedef struct {
    uint16_t picks[VG_SCAN_LIKELY_POSES][2]
                  [VG_SIEVE_PICKS]; /* against, then along; as offsets into a block */
    size_t count;
} vg_sieve_query;

void vg_sieve_query_fill(const vg_scan_query *poses, vg_sieve_query *query);

typedef struct {
    uint64_t poses; /* a bit for each in which the row passed */
    uint32_t place;
    int32_t closeness; /* the caller's */
} vg_sieve_hit;

/* Finds the rows of `among` that win `lead` votes more than half in some pose, where `lead` is from 0 to
 * VG_SIEVE_PICKS. Writes their places, counting from `first`, and returns how many. Meanwhile it fetches the
 * block that the caller will pass `next`. */
size_t vg_sieve(const vg_sieve_query *query, const vg_sieve_block *block, const vg_sieve_block *next,
                const vg_sieve_bits *among, int lead, uint32_t first, vg_sieve_hit *hits);
