/* What a fake camera looks at. A test describes it in a file, whose first line is "key=value;key=value":
 *
 *   person, room   whose hand, and the room's light
 *   lamp           a file that holds the lamps' level, from 0 to 255
 *   gamma          the camera's exponent
 */
#pragma once

#include "services/capture/synthetic_hand.h"

enum {
    STAGE_WIDTH = 400,
    STAGE_HEIGHT = 300,
    STAGE_EXPOSURE_US = 2000 /* the right one in a dark room */
};

typedef struct {
    GHashTable *script;
    vg_hand_scene scene;
    vg_canvas hand;
} stage;

/* False if there is no such file. */
bool stage_open(stage *set, const char *path);
void stage_close(stage *set);
double stage_number(const stage *set, const char *key, double otherwise);
float stage_lamp(const stage *set);
vg_image stage_photograph(stage *set, float lamp, double exposure_us);

/* Writes pixels of one byte, or of two with the grey level at this bit and rubbish in the unused ones. */
void stage_pack(const vg_image *image, int bytes, int shift, size_t stride, uint8_t *buffer);
