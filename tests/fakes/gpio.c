/* A fake of libgpiod. A chip is a file, which shows the voltage on line 17 as 0 or 255. */
#include <errno.h>
#include <glib.h>
#include <gpiod.h>

struct gpiod_line {
    char *path;
    bool inverted;
};

struct gpiod_chip {
    struct gpiod_line line;
};

struct gpiod_chip *gpiod_chip_open_lookup(const char *descr) {
    errno = ENOENT;
    if (!g_file_test(descr, G_FILE_TEST_EXISTS))
        return NULL;
    return g_memdup2(&(struct gpiod_chip){{g_strdup(descr)}}, sizeof(struct gpiod_chip));
}

struct gpiod_line *gpiod_chip_get_line(struct gpiod_chip *chip, unsigned int offset) {
    errno = EINVAL;
    return offset == 17 ? &chip->line : NULL;
}

int gpiod_line_set_value(struct gpiod_line *line, int value) {
    const char *voltage = (value != 0) != line->inverted ? "255" : "000";
    return g_file_set_contents_full(line->path, voltage, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL) ? 0 : -1;
}

int gpiod_line_request_output_flags(struct gpiod_line *line, G_GNUC_UNUSED const char *consumer, int flags,
                                    int default_val) {
    line->inverted = flags & GPIOD_LINE_REQUEST_FLAG_ACTIVE_LOW;
    return gpiod_line_set_value(line, default_val);
}

void gpiod_chip_close(struct gpiod_chip *chip) {
    g_free(chip->line.path);
    g_free(chip);
}
