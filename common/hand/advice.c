#include "common/hand/advice.h"

#include <glib.h>

static const struct {
    const char *name, *text;
} ADVICE[] = {
    [VG_ADVICE_NONE] = {"none", "the capture is good"},
    [VG_ADVICE_NO_HAND] = {"no_hand", "no hand was found: hold an open palm in front of the camera"},
    [VG_ADVICE_TOO_FAR] = {"too_far", "the hand is too far away: bring it closer"},
    [VG_ADVICE_TOO_CLOSE] = {"too_close", "the hand is too close: move it back"},
    [VG_ADVICE_OFF_CENTRE] = {"off_centre", "the palm is partly out of view: move it to the centre"},
    [VG_ADVICE_SPREAD_FINGERS] = {"spread_fingers", "the fingers are together: spread your fingers"},
    [VG_ADVICE_BLURRED] = {"blurred", "the image is blurred: hold the hand still"},
    [VG_ADVICE_TOO_DARK] = {"too_dark", "the palm is too dark: bring it closer to the light"},
    [VG_ADVICE_TOO_BRIGHT] = {"too_bright", "the palm is too bright: move it back from the light"},
    [VG_ADVICE_NO_PATTERN] = {"no_pattern", "no vein pattern can be seen: show a bare palm"},
    [VG_ADVICE_REMOVE_HAND] = {"remove_hand", "take the hand away"},
};

const char *vg_advice_name(vg_advice advice) {
    return (size_t)advice < G_N_ELEMENTS(ADVICE) ? ADVICE[advice].name : "unknown";
}

const char *vg_advice_text(vg_advice advice) {
    return (size_t)advice < G_N_ELEMENTS(ADVICE) ? ADVICE[advice].text : "try again";
}

const char *vg_side_name(vg_side side) {
    return side == VG_SIDE_LEFT ? "left" : side == VG_SIDE_RIGHT ? "right" : "unknown";
}
