/* Synthetic palms for the matching tests. */
#pragma once

#include "services/capture/synthetic_hand.h"
#include "services/preprocess/palm.h"
#include "tests/support/check.h"

static inline vg_roi vg_test_roi(uint64_t identity, uint64_t capture) {
    g_auto(vg_image) frame = vg_hand_draw(&(vg_hand_scene){identity, capture, .width = 320, .height = 240});
    vg_palm palm;
    vg_palm_find(vg_image_view(&frame), VG_ROI_DEFAULT, &palm);
    assert_int_equal(palm.advice, VG_ADVICE_NONE);
    return palm.roi;
}
