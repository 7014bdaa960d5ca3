/* The valley finder of the SDSPCA-NPE paper (its section 3.1), kept for the `paper` preset. */
#pragma once

#include "common/hand/hand.h"

/* For a frame in which vg_hand_find has seen a hand. The method finds only the outer valleys, so the side is
 * unknown and the other landmarks are those of a typical hand. It needs four parted fingers that point at one
 * side of the frame. */
vg_advice vg_scan_line_find(vg_view frame, vg_hand *hand);
