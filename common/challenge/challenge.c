#include "common/challenge/challenge.h"

#include <glib.h>
#include <sodium.h>

enum {
    GRADES = 7
};

/* The lamps must give this many grey levels, and this share of the palm's light: the glass of a screen
 * reflects a little of them too. */
static const float LEAST_SWING = 8, LEAST_SHARE = 0.2f;
/* Of the step that a linear camera would see. At the bright end, a gamma of 2.2 leaves 0.47 of it. */
static const float LEAST_STEP = 0.2f;

vg_challenge vg_challenge_draw(vg_challenge_kind kind) {
    bool graded = kind == VG_CHALLENGE_GRADED;
    vg_challenge challenge = {graded ? GRADES : VG_CHALLENGE_MOST_LEVELS};
    for (uint32_t i = 0; i < challenge.count; i++) {
        uint32_t place = randombytes_uniform(i + 1);
        challenge.levels[i] = challenge.levels[place];
        challenge.levels[place] = graded ? (float)i / (GRADES - 1) : (float)(i % 2);
    }
    return challenge;
}

bool vg_challenge_met(const vg_challenge *challenge, const float *brightness, size_t count) {
    if (count == 0 || count != challenge->count)
        return false;
    float darkest = brightness[0], brightest = brightness[0];
    for (size_t i = 0; i < count; i++) {
        darkest = MIN(darkest, brightness[i]);
        brightest = MAX(brightest, brightness[i]);
    }
    float swing = brightest - darkest;
    bool met = swing >= LEAST_SWING && swing >= LEAST_SHARE * brightest;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++) {
            float step = challenge->levels[i] - challenge->levels[j];
            met &= step <= 0 || brightness[i] - brightness[j] >= LEAST_STEP * step * swing;
        }
    return met;
}
