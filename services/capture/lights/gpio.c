/* A light that a GPIO line switches on and off. */
#include "services/capture/lights/kind.h"
#include "services/capture/settings.h"

#include <errno.h>
#include <gpiod.h>
#include <string.h>

typedef struct {
    char *const *words;
    struct gpiod_chip *chip;
    struct gpiod_line *line;
} gpio;

static vg_status failure(const gpio *light, const char *doing) {
    return vg_fail(VG_UNAVAILABLE,
                   "cannot %s line %s of %s (%s): `gpioinfo` shows the lines and who has them", doing,
                   light->words[1], light->words[0], g_strerror(errno));
}

static vg_status connect_gpio(void *state, char *const *words, int *steps) {
    gpio *light = state;
    light->words = words;
    *steps = 1;
    guint64 offset = 0;
    VG_TRY(vg_parse_whole("the line", words[1], 0, G_MAXUINT16, &offset));
    if (words[2] && strcmp(words[2], "active-low") != 0)
        return vg_fail(VG_INVALID_ARGUMENT, "only \"active-low\" may follow the line, not \"%s\"", words[2]);
    if (!(light->chip = gpiod_chip_open_lookup(words[0])) ||
        !(light->line = gpiod_chip_get_line(light->chip, (unsigned)offset)) ||
        gpiod_line_request_output_flags(light->line, "veingate",
                                        words[2] ? GPIOD_LINE_REQUEST_FLAG_ACTIVE_LOW : 0, 0) != 0)
        return failure(light, "claim");
    return vg_ok();
}

static vg_status write_gpio(void *state, int value) {
    gpio *light = state;
    return gpiod_line_set_value(light->line, value) == 0 ? vg_ok() : failure(light, "set");
}

static void disconnect_gpio(void *state) {
    g_clear_pointer(&((gpio *)state)->chip, gpiod_chip_close);
}

const vg_light_kind vg_gpio_light = {"gpio",     "CHIP LINE [active-low]", 2, 3, sizeof(gpio), connect_gpio,
                                     write_gpio, disconnect_gpio};
