/* What a kind of light implements. A new kind is a file here and an entry in lights.c's list. */
#pragma once

#include "common/base/status.h"

typedef struct {
    const char *name;
    const char *usage; /* of the words that follow its name in the setting */
    unsigned fewest_words, most_words;
    size_t state_size; /* each function receives this many bytes, all zero before `connect` */
    /* *steps is the value that gives full output. The words outlive the connection. */
    vg_status (*connect)(void *state, char *const *words, int *steps);
    vg_status (*write)(void *state, int value); /* 0 is off */
    void (*disconnect)(void *state);            /* also called after `connect` has failed */
} vg_light_kind;

extern const vg_light_kind vg_gpio_light, vg_led_light, vg_pwm_light, vg_v4l2_light;
