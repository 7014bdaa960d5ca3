#include "services/liveness/bank.h"

#include "common/base/simd.h"

typedef float eight __attribute__((vector_size(32), aligned(4), may_alias));

enum {
    STEP = 16 /* pixels at a time: two vectors for each of four filters keep both multipliers busy */
};
G_STATIC_ASSERT((int)STEP <= (int)VG_PLANE_SLACK);

int vg_filter_parity(const float *filter, int taps) {
    bool even = true, odd = true;
    for (int i = 0; i < taps; i++) {
        even &= filter[i] == filter[taps - 1 - i];
        odd &= filter[i] == -filter[taps - 1 - i];
    }
    return even ? 1 : -odd;
}

void vg_bank_prepare(vg_bank *bank, const float *filters, int side, int count) {
    *bank = (vg_bank){.side = side, .count = count};
    int taps = side * side;
    for (int i = 0, odds = 0; i < count; i++) {
        const float *filter = filters + i * taps;
        int place = vg_filter_parity(filter, taps) > 0 ? bank->evens++ : count - ++odds;
        bank->order[place] = i;
        /* The centre is its own opposite, and would count twice. */
        for (int tap = 0; 2 * tap < taps; tap++)
            bank->weights[place / VG_BANK_LANES][tap][place % VG_BANK_LANES] =
                filter[tap] / (2 * tap + 1 == taps ? 2 : 1);
    }
}

typedef struct {
    const float *corner;   /* of the first pixel's window */
    ptrdiff_t far_corner;  /* from there */
    const ptrdiff_t *taps; /* from the corner, for the first half of the window */
    int pairs, from, to;
} windows;

/* `evens` is a constant wherever this is inlined, so the choice between sum and difference costs nothing. */
VG_INLINE void respond_four(const windows *row, const float (*weights)[VG_BANK_LANES], int evens, int used,
                            float *const *out) {
    for (int x = row->from; x < row->to; x += STEP) {
        eight left[VG_BANK_LANES] = {0}, right[VG_BANK_LANES] = {0};
        const float *near = row->corner + x, *far = near + row->far_corner;
        for (int pair = 0; pair < row->pairs; pair++) {
            const eight *a = (const eight *)(near + row->taps[pair]),
                        *b = (const eight *)(far - row->taps[pair]);
#pragma GCC unroll 4
            for (int lane = 0; lane < VG_BANK_LANES; lane++) {
                left[lane] += weights[pair][lane] * (lane < evens ? a[0] + b[0] : a[0] - b[0]);
                right[lane] += weights[pair][lane] * (lane < evens ? a[1] + b[1] : a[1] - b[1]);
            }
        }
#pragma GCC unroll 4
        for (int lane = 0; lane < VG_BANK_LANES; lane++)
            if (lane < used) {
                ((eight *)(out[lane] + x))[0] = left[lane];
                ((eight *)(out[lane] + x))[1] = right[lane];
            }
    }
}

VG_HOT void vg_bank_respond(const vg_bank *bank, const vg_plane *map, int y, int from, int to,
                            float *const *responses) {
    int side = bank->side, pairs = (side * side + 1) / 2;
    ptrdiff_t taps[VG_BANK_MAX_PAIRS];
    for (int tap = 0, dy = 0; tap < pairs; dy++)
        for (int dx = 0; dx < side && tap < pairs; dx++)
            taps[tap++] = dy * map->stride + dx;
    windows row = {
        vg_plane_row(map, y - side / 2) - side / 2, (side - 1) * (map->stride + 1), taps, pairs, from, to};
    for (int first = 0; first < bank->count; first += VG_BANK_LANES) {
        int used = MIN(bank->count - first, VG_BANK_LANES), evens = bank->evens - first;
        float *out[VG_BANK_LANES] = {0};
        for (int lane = 0; lane < used; lane++)
            out[lane] = responses[bank->order[first + lane]];
        const float(*weights)[VG_BANK_LANES] = bank->weights[first / VG_BANK_LANES];
        if (evens <= 0)
            respond_four(&row, weights, 0, used, out);
        else if (evens == 1)
            respond_four(&row, weights, 1, used, out);
        else if (evens == 2)
            respond_four(&row, weights, 2, used, out);
        else if (evens == 3)
            respond_four(&row, weights, 3, used, out);
        else
            respond_four(&row, weights, 4, used, out);
    }
}

void vg_bank_apply(const vg_bank *bank, const vg_plane *map, vg_plane *responses) {
    for (int i = 0; i < bank->count; i++)
        responses[i] = vg_plane_new(map->width, map->height, map->margin);
    for (int y = 0; y < map->height; y++) {
        float *rows[VG_MAX_FILTERS];
        for (int i = 0; i < bank->count; i++)
            rows[i] = vg_plane_row(&responses[i], y);
        vg_bank_respond(bank, map, y, 0, map->width, rows);
    }
    for (int i = 0; i < bank->count; i++)
        vg_plane_mirror(&responses[i]);
}
