/* The filters of one stage, laid out for speed.
 *
 * Turning a texture by half a turn does not change its covariance, so each of its principal components is
 * either even or odd about its centre. Opposite pixels are therefore added and subtracted once, for four
 * filters at a time, and each filter needs half the multiplications. */
#pragma once

#include "common/image/plane.h"
#include "services/liveness/design.h"

enum {
    VG_BANK_LANES = 4,
    VG_BANK_MAX_PAIRS = (VG_MAX_FILTER_SIDE * VG_MAX_FILTER_SIDE + 1) / 2,
};

typedef struct {
    int side, count, evens;
    int order[VG_MAX_FILTERS]; /* the even filters, then the odd */
    float weights[VG_MAX_FILTERS / VG_BANK_LANES][VG_BANK_MAX_PAIRS][VG_BANK_LANES];
} vg_bank;

/* 1 for an even filter of `taps` weights, -1 for an odd one, and 0 for one that is neither. */
int vg_filter_parity(const float *filter, int taps);

/* `filters` holds `count` of side x side weights, each even or odd. */
void vg_bank_prepare(vg_bank *bank, const float *filters, int side, int count);

/* Correlates row y of the map, whose margin is at least side / 2, with every filter. Writes
 * responses[filter][from .. to - 1], and may write into the slack beyond. */
void vg_bank_respond(const vg_bank *bank, const vg_plane *map, int y, int from, int to,
                     float *const *responses);

/* The whole response to each filter, with the map's margin. The caller clears each of bank->count planes. */
void vg_bank_apply(const vg_bank *bank, const vg_plane *map, vg_plane *responses);
