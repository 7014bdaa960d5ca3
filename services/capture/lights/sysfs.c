/* Lights that are a number in a file: the LED class, and PWM outputs. */
#include "services/capture/lights/kind.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PWM_PERIOD_NS = 50000 /* 20 kHz: many cycles fall within even a short exposure */
};

typedef struct {
    char *path;
    pid_t guard;
    int lifeline;
} attribute;

static vg_status failure(const char *doing, const char *path) {
    int error = errno;
    return vg_fail(VG_UNAVAILABLE, "cannot %s %s (%s): %s", doing, path, g_strerror(error),
                   error == EACCES
                       ? "let this user write to it, with a udev rule"
                       : "check the path, and that its driver is loaded and the channel exported");
}

/* Safe after a fork. */
static bool write_text(const char *path, const char *text) {
    int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool written = write(fd, text, strlen(text)) > 0;
    return close(fd) == 0 && written;
}

static vg_status write_number(const char *path, int number) {
    char text[16];
    snprintf(text, sizeof text, "%d\n", number);
    return write_text(path, text) ? vg_ok() : failure("write", path);
}

static vg_status write_in(const char *folder, const char *name, int number) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return write_number(path, number);
}

static vg_status read_in(const char *folder, const char *name, int *number) {
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    if (access(path, R_OK) != 0 || !g_file_get_contents(path, &text, NULL, NULL))
        return failure("read", path);
    guint64 value = 0;
    if (!g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, INT_MAX, &value, NULL))
        return vg_fail(VG_FAILED_PRECONDITION, "%s does not hold a number", path);
    *number = (int)value;
    return vg_ok();
}

/* The kernel leaves such a light as it is when its owner dies. So a child process waits on a pipe, which
 * closes however this one ends, even by SIGKILL, and then puts the light out. */
static vg_status post_guard(attribute *light) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return failure("guard", light->path);
    if ((light->guard = fork()) == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, NULL);
        setsid();
        dup2(ends[0], STDIN_FILENO);
        closefrom(STDOUT_FILENO);
        char nothing;
        _exit(read(STDIN_FILENO, &nothing, 1) >= 0 && write_text(light->path, "0\n") ? 0 : 1);
    }
    vg_status status = light->guard < 0 ? failure("guard", light->path) : vg_ok();
    close(ends[0]);
    if (light->guard < 0)
        close(ends[1]);
    light->lifeline = ends[1];
    return status;
}

static char *folder_of(const char *class, const char *name) {
    return g_path_is_absolute(name) ? g_strdup(name) : g_build_filename("/sys/class", class, name, NULL);
}

static vg_status connect_led(void *state, char *const *words, int *steps) {
    attribute *light = state;
    g_autofree char *folder = folder_of("leds", words[0]);
    VG_TRY(read_in(folder, "max_brightness", steps));
    light->path = g_build_filename(folder, "brightness", NULL);
    /* Writing 0 also removes any trigger that was blinking it. */
    VG_TRY(write_number(light->path, 0));
    return post_guard(light);
}

static vg_status connect_pwm(void *state, char *const *words, int *steps) {
    attribute *light = state;
    g_autofree char *folder = folder_of("pwm", words[0]);
    VG_TRY(read_in(folder, "period", steps));
    if (*steps == 0)
        VG_TRY(write_in(folder, "period", *steps = PWM_PERIOD_NS));
    light->path = g_build_filename(folder, "duty_cycle", NULL);
    VG_TRY(write_number(light->path, 0));
    VG_TRY(write_in(folder, "enable", 1));
    return post_guard(light);
}

static vg_status write_attribute(void *state, int value) {
    return write_number(((attribute *)state)->path, value);
}

static void disconnect_attribute(void *state) {
    attribute *light = state;
    if (light->guard > 0) {
        close(light->lifeline);
        TEMP_FAILURE_RETRY(waitpid(light->guard, NULL, 0));
    }
    g_free(light->path);
}

const vg_light_kind vg_led_light = {
    "led", "NAME", 1, 1, sizeof(attribute), connect_led, write_attribute, disconnect_attribute};
const vg_light_kind vg_pwm_light = {
    "pwm", "pwmchipN/pwmM", 1, 1, sizeof(attribute), connect_pwm, write_attribute, disconnect_attribute};
