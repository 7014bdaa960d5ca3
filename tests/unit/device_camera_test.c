#include "common/base/file.h"
#include "common/image/codec.h"
#include "services/capture/camera.h"
#include "services/capture/synthetic_hand.h"
#include "tests/support/check.h"

#include <string.h>

/* `pairs` is "key=value;key=value". */
static vg_status open_camera(const char *driver, const char *pairs, vg_camera **camera) {
    g_autoptr(GHashTable) settings = g_uri_parse_params(pairs, -1, ";", G_URI_PARAMS_NONE, NULL);
    return vg_camera_open(driver, settings, camera);
}

static vg_status grab_next(vg_camera *camera, vg_frame *frame) {
    vg_camera_cue(camera, VG_CUE_PRESENT);
    return vg_camera_grab(camera, 0, frame);
}

static bool shows(vg_camera *camera, vg_hand_scene scene) {
    g_auto(vg_frame) frame = {0};
    assert_ok(grab_next(camera, &frame));
    g_auto(vg_image) drawn = vg_hand_draw(&scene);
    assert_int_equal(frame.image.width, drawn.width);
    assert_int_equal(frame.image.height, drawn.height);
    return !memcmp(frame.image.pixels, drawn.pixels, (size_t)drawn.width * drawn.height);
}

TEST(the_simulator_presents_its_people_in_turn) {
    g_autoptr(vg_camera) camera = NULL;
    assert_ok(open_camera("simulator", "people=7, 3;hand=left;width=160;height=120", &camera));
    for (uint64_t i = 0; i < 3; i++)
        assert_true(shows(camera, (vg_hand_scene){i % 2 ? 3 : 7, i, VG_SIDE_LEFT, 160, 120}));
}

TEST(the_simulator_needs_no_settings) {
    g_autoptr(vg_camera) camera = NULL;
    assert_ok(vg_camera_open("simulator", NULL, &camera));
    assert_true(shows(camera, (vg_hand_scene){1, 0, VG_SIDE_RIGHT, 640, 480}));
}

TEST(the_seed_and_what_is_presented_change_the_frame) {
    static const char *const changes[] = {"present=live",  "seed=1",         "present=nothing",
                                          "present=laser", "present=inkjet", "present=photocopy",
                                          "present=screen"};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autofree char *pairs = g_strconcat("width=160;height=120;", changes[i], NULL);
        g_autoptr(vg_camera) camera = NULL;
        assert_ok(open_camera("simulator", pairs, &camera));
        assert_int_equal(shows(camera, (vg_hand_scene){1, 0, VG_SIDE_RIGHT, 160, 120}), i == 0);
    }
}

TEST(a_bad_setting_is_named) {
    static const char *const cases[][3] = {
        {"webcam", "", "\"webcam\": choose one of v4l2, aravis, replay, simulator"},
        {"simulator", "folder=x", "no setting \"folder\""},
        {"simulator", "people=", "people"},
        {"simulator", "people=1,,2", "people"},
        {"simulator", "people=-1", "people"},
        {"simulator", "hand=unknown", "hand"},
        {"simulator", "present=wax", "present"},
        {"simulator", "width=0", "width"},
        {"simulator", "height=48O", "height"},
        {"simulator", "width=8000;height=8000", "too large"},
        {"simulator", "seed=4294967296", "seed"},
        {"simulator", "gain=2", "no setting \"gain\""},
        {"simulator", "fps=nan", "fps"},
        {"v4l2", "", "veingate cameras"},
        {"v4l2", "camera=x;format=RGB", "GREY, Y16"},
        {"v4l2", "camera=x;width=640", "both width and height"},
        {"v4l2", "camera=x;exposure_us=0", "exposure_us"},
        {"replay", "", "\"folder\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        vg_camera *camera = NULL;
        assert_fails(open_camera(cases[i][0], cases[i][1], &camera), VG_INVALID_ARGUMENT, cases[i][2]);
        assert_null(camera);
    }
}

/* An image of this width, or for 0 a file that is no image. */
static void add_file(const char *folder, const char *name, int width) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_auto(vg_image) image = vg_image_new(width, 4);
    g_autoptr(GBytes) file =
        width ? vg_image_to_png(vg_image_view(&image)) : g_bytes_new_static("no image in here", 16);
    assert_ok(vg_file_write(path, vg_span_of_bytes(file), 0600));
}

static void assert_plays(vg_camera *camera, int width) {
    int64_t asked = g_get_monotonic_time();
    g_auto(vg_frame) frame = {0};
    assert_ok(grab_next(camera, &frame));
    assert_int_equal(frame.image.width, width);
    assert_true(frame.time_us >= asked && frame.light == -1);
}

TEST(replay_loops_in_name_order_past_litter_and_a_bad_file) {
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL), *pairs = g_strconcat("folder=", folder, NULL);
    g_autoptr(vg_camera) camera = NULL;
    add_file(folder, "README", 0);
    add_file(folder, "Thumbs.db", 0);
    add_file(folder, "._a.png", 0);
    assert_fails(open_camera("replay", pairs, &camera), VG_INVALID_ARGUMENT, "no images");
    add_file(folder, "c é.PNG", 3);
    add_file(folder, "b.png", 0);
    add_file(folder, "a.png", 1);
    assert_ok(open_camera("replay", pairs, &camera));
    for (int lap = 0; lap < 2; lap++) {
        g_auto(vg_frame) frame = {0};
        assert_plays(camera, 1);
        assert_fails(grab_next(camera, &frame), VG_FAILED_PRECONDITION, "b.png");
        assert_plays(camera, 3);
    }
    assert_ok(vg_folder_remove(folder));
    assert_fails(open_camera("replay", pairs, &camera), VG_NOT_FOUND, folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_simulator_presents_its_people_in_turn),
        cmocka_unit_test(the_simulator_needs_no_settings),
        cmocka_unit_test(the_seed_and_what_is_presented_change_the_frame),
        cmocka_unit_test(a_bad_setting_is_named),
        cmocka_unit_test(replay_loops_in_name_order_past_litter_and_a_bad_file),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
