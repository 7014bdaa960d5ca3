/* Lights and camera drivers, against tests/fakes and a folder that stands in for sysfs. */
#include "common/base/file.h"
#include "services/capture/reader.h"
#include "tests/support/check.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *folder;

/* "@" stands for the test's folder. */
static char *placed(const char *text) {
    GString *result = g_string_new(text);
    g_string_replace(result, "@", folder, 0);
    return g_string_free(result, false);
}

static GHashTable *settings_of(const char *pairs) {
    g_autofree char *text = placed(pairs);
    return g_uri_parse_params(text, -1, ";", G_URI_PARAMS_NONE, NULL);
}

static void put(const char *name, const char *text) {
    g_autofree char *path = placed(name), *contents = placed(text);
    assert_true(g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void unplug(const char *name) {
    g_autofree char *path = placed(name);
    assert_int_equal(unlink(path), 0);
}

static int number_in(const char *name) {
    g_autofree char *path = placed(name), *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return *text ? (int)g_ascii_strtoll(text, NULL, 10) : -1;
}

static bool goes_dark(const char *name) {
    for (int tries = 0; tries < 1000 && number_in(name) != 0; tries++)
        g_usleep(10000);
    return number_in(name) == 0;
}

static int make_sysfs(G_GNUC_UNUSED void **state) {
    folder = g_dir_make_tmp(NULL, NULL);
    static const char *const files[][2] = {{"@/max_brightness", "255\n"}, {"@/brightness", "77\n"},
                                           {"@/period", "0\n"},           {"@/duty_cycle", "0\n"},
                                           {"@/enable", "0\n"},           {"@/chip", "0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        put(files[i][0], files[i][1]);
    return 0;
}

static int remove_sysfs(G_GNUC_UNUSED void **state) {
    assert_ok(vg_folder_remove(folder));
    g_clear_pointer(&folder, g_free);
    return 0;
}

static vg_status open_lights(const char *pairs, vg_lights **lights) {
    g_autoptr(GHashTable) settings = settings_of(pairs);
    return vg_lights_open(settings, NULL, lights);
}

static vg_reader *reader_of(const char *driver, const char *pairs) {
    g_autoptr(GHashTable) settings = settings_of(pairs);
    vg_reader *reader = NULL;
    assert_ok(vg_reader_open(driver, settings, &reader));
    return reader;
}

TEST(each_channel_has_its_own_intensity_and_all_go_off_at_the_end) {
    vg_lights *lights = NULL;
    assert_ok(
        open_lights("light.a=led @;light.a.intensity=0.8;light.b=pwm @;light.b.wavelength=940", &lights));
    assert_ok(vg_lights_set(lights, 0.5f));
    assert_int_equal(number_in("@/brightness"), 102);
    assert_int_equal(number_in("@/duty_cycle") * 2, number_in("@/period"));
    assert_int_equal(number_in("@/enable"), 1);
    assert_int_equal(vg_lights_describe(lights, 1)->wavelength_nm, 940);
    assert_true(vg_lights_dimmable(lights));
    vg_lights_free(lights);
    assert_int_equal(number_in("@/brightness") + number_in("@/duty_cycle"), 0);
}

TEST(a_gpio_line_only_switches_and_may_be_active_low) {
    vg_lights *lights = NULL;
    assert_ok(open_lights("light.a=gpio @/chip 17 active-low", &lights));
    assert_ok(vg_lights_set(lights, 0.2f));
    assert_int_equal(number_in("@/chip"), 0);
    assert_false(vg_lights_dimmable(lights));
    vg_lights_free(lights);
    assert_int_equal(number_in("@/chip"), 255);
}

TEST(a_broken_channel_puts_the_others_out) {
    g_autoptr(vg_lights) lights = NULL;
    assert_ok(open_lights("light.a=led @;light.b=gpio @/chip 3", &lights));
    assert_fails(vg_lights_set(lights, 1), VG_UNAVAILABLE, "the light b: cannot claim line 3");
    assert_int_equal(number_in("@/brightness"), 0);
}

TEST(lights_go_off_by_themselves_after_their_longest_time) {
    g_autoptr(vg_lights) lights = NULL;
    assert_ok(open_lights("light.a=led @;longest_on_ms=50", &lights));
    assert_ok(vg_lights_set(lights, 1));
    assert_true(goes_dark("@/brightness"));
    assert_fails(vg_lights_set(lights, 1), VG_UNAVAILABLE, "longest_on_ms");
    assert_ok(vg_lights_set(lights, 0));
    assert_ok(vg_lights_set(lights, 1));
}

TEST(lights_go_off_when_their_process_is_killed) {
    pid_t child = fork();
    if (child == 0) {
        vg_lights *lights = NULL;
        if (!open_lights("light.a=led @", &lights).code && !vg_lights_set(lights, 1).code &&
            number_in("@/brightness") == 255)
            raise(SIGKILL);
        _exit(1);
    }
    int ending = 0;
    waitpid(child, &ending, 0);
    assert_true(WIFSIGNALED(ending));
    assert_true(goes_dark("@/brightness"));
}

TEST(a_bad_light_setting_is_named) {
    static const char *const cases[][2] = {
        {"light.a=laser x", "led NAME; pwm"},
        {"light.a=gpio chip", "light.a"},
        {"light.a=", "light.a"},
        {"light.a.intensity=1", "no setting light.a "},
        {"light.a=led x;light.a.colour=red", "only a wavelength"},
        {"light.a=led x;light.a.intensity=2", "light.a.intensity"},
        {"light=led x", "light.NAME"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        vg_lights *lights = NULL;
        assert_fails(open_lights(cases[i][0], &lights), VG_INVALID_ARGUMENT, cases[i][1]);
    }
}

static vg_status cancel_when_lit(G_GNUC_UNUSED void *context) {
    return number_in("@/brightness") > 0 ? vg_fail(VG_CANCELLED, "gone") : vg_ok();
}

static vg_status unplug_when_lit(G_GNUC_UNUSED void *context) {
    if (number_in("@/brightness") > 0)
        unplug("@/video");
    return vg_ok();
}

TEST(lights_go_off_after_a_cancellation_and_after_a_disconnect) {
    put("@/video", "lamp=@/brightness\n");
    g_autoptr(vg_reader) reader = reader_of("v4l2", "camera=@/video;light.a=led @");
    assert_ok(vg_reader_connect(reader));
    assert_int_equal(number_in("@/brightness"), 0);
    g_auto(vg_capture) capture = {0};
    assert_fails(vg_reader_capture(reader, &(vg_capture_order){.check = cancel_when_lit}, &capture),
                 VG_CANCELLED, "gone");
    assert_int_equal(number_in("@/brightness"), 0);
    assert_fails(vg_reader_capture(reader, &(vg_capture_order){.check = unplug_when_lit}, &capture),
                 VG_UNAVAILABLE, "plugged in");
    assert_int_equal(number_in("@/brightness"), 0);
}

TEST(v4l2_sets_and_reports_exposure_gain_and_format) {
    put("@/video", "format=Y10\n");
    g_autoptr(vg_reader) reader = reader_of("v4l2", "camera=@/video;exposure_us=1530;gain=99");
    vg_reader_health health = vg_reader_examine(reader);
    assert_ok(health.camera_fault);
    assert_string_equal(health.camera.model, "Fake IR camera");
    assert_string_equal(health.camera.format, "Y10");
    assert_true(health.camera.exposure_us == 1500 && health.camera.gain == 63 && health.camera.fps == 200);
}

TEST(v4l2_says_what_the_camera_lacks) {
    static const char *const cases[][2] = {
        {"camera=@/video;format=yuyv", "has no format YUYV; of those that can be read, it has: GREY"},
        {"camera=@/video;width=640;height=480", "the nearest is 400x300"},
        {"camera=@/video;light.a=v4l2 @/video torch", "no control \"torch\""},
    };
    put("@/video", "format=GREY\n");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(vg_reader) reader = reader_of("v4l2", cases[i][0]);
        assert_fails(vg_reader_connect(reader), VG_FAILED_PRECONDITION, cases[i][1]);
    }
}

TEST(aravis_lists_sets_and_reports) {
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(vg_attached_camera));
    assert_ok(vg_cameras_find("aravis", found));
    assert_int_equal(found->len, 1);
    assert_string_equal(g_array_index(found, vg_attached_camera, 0).address, "Fake_1");
    put("@/genicam", "person=1\n");
    g_autoptr(vg_reader) reader = reader_of(
        "aravis", "camera=@/genicam;width=320;height=240;fps=50;format=Mono16;exposure_us=1500;gain=3");
    vg_reader_health health = vg_reader_examine(reader);
    assert_ok(health.camera_fault);
    assert_string_equal(health.camera.format, "Mono16");
    assert_true(health.camera.exposure_us == 1500 && health.camera.gain == 3 && health.camera.width == 320);
    assert_float_equal(health.camera.fps, 50, 0.1);
}

#define WITH_SYSFS(test) cmocka_unit_test_setup_teardown(test, make_sysfs, remove_sysfs)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_SYSFS(lights_go_off_when_their_process_is_killed),
        WITH_SYSFS(each_channel_has_its_own_intensity_and_all_go_off_at_the_end),
        WITH_SYSFS(a_gpio_line_only_switches_and_may_be_active_low),
        WITH_SYSFS(a_broken_channel_puts_the_others_out),
        WITH_SYSFS(lights_go_off_by_themselves_after_their_longest_time),
        WITH_SYSFS(a_bad_light_setting_is_named),
        WITH_SYSFS(lights_go_off_after_a_cancellation_and_after_a_disconnect),
        WITH_SYSFS(v4l2_sets_and_reports_exposure_gain_and_format),
        WITH_SYSFS(v4l2_says_what_the_camera_lacks),
        WITH_SYSFS(aravis_lists_sets_and_reports),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
