#include "services/capture/recording.h"

#include "common/base/file.h"
#include "common/image/codec.h"

#include <jansson.h>
#include <string.h>

enum {
    VERSION = 1,
    MOST_JSON_BYTES = 1 << 16,
    MOST_CAPTURES = 9999, /* of one palm, so that four digits keep them in order */
    LONGEST_NAME = 100,
    LONGEST_CAPTURE_US = 30 * G_USEC_PER_SEC,
};

static const char FORMAT[] = "veingate-recording", MANIFEST[] = "recording.json";

static vg_status check_name(const char *what, const char *name) {
    if (strlen(name) > LONGEST_NAME || !g_utf8_validate(name, -1, NULL) ||
        !g_regex_match_simple("^[^./\\\\[:cntrl:]][^/\\\\[:cntrl:]]*\\z", name, 0, 0))
        return vg_fail(VG_INVALID_ARGUMENT,
                       "%s names a folder: give 1 to %d bytes, with no slash and no leading dot", what,
                       LONGEST_NAME);
    return vg_ok();
}

vg_status vg_label_check(const vg_capture_label *label) {
    VG_TRY(check_name("the palm", label->palm));
    return label->attack ? check_name("the kind of attack", label->attack) : vg_ok();
}

/* Takes the object. */
static vg_status write_json(const char *path, json_t *object) {
    g_autofree char *text = json_dumps(object, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    json_decref(object);
    return text ? vg_file_write(path, vg_span_of_text(text), 0600)
                : vg_fail(VG_INVALID_ARGUMENT, "%s: a label is not UTF-8", path);
}

static vg_status read_json(const char *path, json_t **object) {
    g_autoptr(GBytes) file = NULL;
    VG_TRY(vg_file_read(path, MOST_JSON_BYTES, &file));
    json_error_t error;
    *object =
        json_loadb(g_bytes_get_data(file, NULL), g_bytes_get_size(file), JSON_REJECT_DUPLICATES, &error);
    return *object ? vg_ok() : vg_fail(VG_INVALID_ARGUMENT, "%s, line %d: %s", path, error.line, error.text);
}

bool vg_is_recording(const char *folder) {
    g_autofree char *path = g_build_filename(folder, MANIFEST, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static vg_status check_manifest(const char *folder) {
    g_autofree char *path = g_build_filename(folder, MANIFEST, NULL);
    json_auto_t *manifest = NULL;
    VG_TRY(read_json(path, &manifest));
    const char *format = "";
    json_int_t version = 0;
    if (json_unpack(manifest, "{ss sI}", "format", &format, "version", &version) != 0 ||
        strcmp(format, FORMAT) != 0)
        return vg_fail(VG_INVALID_ARGUMENT, "%s does not describe a recording: choose another folder", path);
    if (version != VERSION)
        return vg_fail(
            VG_FAILED_PRECONDITION,
            "%s is a recording of version %lld, and this Veingate reads version %d: upgrade Veingate", folder,
            version, VERSION);
    return vg_ok();
}

vg_status vg_recording_begin(const char *folder) {
    if (vg_is_recording(folder))
        return check_manifest(folder);
    VG_TRY(vg_folder_make(folder, 0700));
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    if (entries && g_dir_read_name(entries))
        return vg_fail(VG_FAILED_PRECONDITION, "%s is neither empty nor a recording: name a new folder",
                       folder);
    g_autofree char *path = g_build_filename(folder, MANIFEST, NULL);
    return write_json(path, json_pack("{ss si}", "format", FORMAT, "version", VERSION));
}

static vg_status write_png(const char *path, const vg_image *image) {
    g_autoptr(GBytes) png = vg_image_to_png(vg_image_view(image));
    return vg_file_write(path, vg_span_of_bytes(png), 0600);
}

/* DIR/live/PALM/0001.png has its raw frames in DIR/frames/live/PALM/0001/, where no trainer looks. */
static char *raw_folder(const char *folder, const char *capture) {
    const char *within = capture + strlen(folder), *dot = strrchr(within, '.');
    g_autofree char *stem = g_strndup(within, dot ? (size_t)(dot - within) : strlen(within));
    return g_build_filename(folder, "frames", stem, NULL);
}

static char *raw_frame(const char *raw, size_t index) {
    return g_strdup_printf("%s/%02zu.png", raw, index);
}

static json_t *describe(const vg_capture_label *label, const vg_capture *capture, const vg_lights *lights) {
    json_t *frames = json_array(), *channels = json_array();
    for (const vg_frame *frame = capture->frames; frame < capture->frames + capture->count; frame++)
        json_array_append_new(
            frames, json_pack("{sI so}", "offset_us", (json_int_t)(frame->time_us - capture->frames->time_us),
                              "light", frame->light < 0 ? json_null() : json_real(frame->light)));
    for (size_t i = 0; i < vg_lights_count(lights); i++) {
        const vg_light_info *light = vg_lights_describe(lights, i);
        json_array_append_new(channels, json_pack("{ss si sf}", "name", light->name, "wavelength_nm",
                                                  light->wavelength_nm, "intensity", light->intensity));
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    const vg_camera_info *camera = &capture->camera;
    return json_pack("{ss ss? ss ss ss sb s{ss ss sf sf} so sb so}", "palm", label->palm, "attack",
                     label->attack, "time", time, "device", label->device, "sensor", label->sensor,
                     "simulated", camera->simulated, "camera", "model", camera->model, "format",
                     camera->format, "exposure_us", camera->exposure_us, "gain", camera->gain, "lights",
                     channels, "subtracted", capture->subtracted, "frames", frames);
}

static vg_status next_path(const char *palm_folder, char **path) {
    VG_TRY(vg_folder_make(palm_folder, 0700));
    for (int number = 1; number <= MOST_CAPTURES; number++) {
        *path = g_strdup_printf("%s/%04d.png", palm_folder, number);
        if (!g_file_test(*path, G_FILE_TEST_EXISTS))
            return vg_ok();
        g_clear_pointer(path, g_free);
    }
    return vg_fail(VG_RESOURCE_EXHAUSTED, "%s has its limit of %d captures: record into another folder",
                   palm_folder, MOST_CAPTURES);
}

vg_status vg_recording_add(const char *folder, const vg_capture_label *label, const vg_capture *capture,
                           const vg_lights *lights, char **path) {
    VG_TRY(vg_label_check(label));
    g_autofree char *class = label->attack ? g_strdup_printf("%s/spoof/%s", folder, label->attack)
                                           : g_strdup_printf("%s/live", folder);
    g_autofree char *palm_folder = g_strdup_printf("%s/%s", class, label->palm), *finished = NULL;
    VG_TRY(next_path(palm_folder, &finished));
    g_autofree char *raw = raw_folder(folder, finished), *about = g_build_filename(raw, "capture.json", NULL);
    VG_TRY(vg_folder_make(raw, 0700));
    for (size_t i = 0; i < capture->count; i++) {
        g_autofree char *frame = raw_frame(raw, i);
        VG_TRY(write_png(frame, &capture->frames[i].image));
    }
    VG_TRY(write_json(about, describe(label, capture, lights)));
    /* Last, so that a capture which was cut short is not part of the recording. */
    VG_TRY(write_png(finished, &capture->best));
    *path = g_steal_pointer(&finished);
    return vg_ok();
}

static vg_status list_below(const char *folder, int depth, GPtrArray *paths) {
    g_autoptr(GPtrArray) found = NULL;
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return vg_ok();
    VG_TRY(depth ? vg_folder_list(folder, G_FILE_TEST_IS_DIR, &found) : vg_image_list(folder, &found));
    for (guint i = 0; i < found->len; i++)
        if (depth)
            VG_TRY(list_below(found->pdata[i], depth - 1, paths));
        else
            g_ptr_array_add(paths, g_strdup(found->pdata[i]));
    return vg_ok();
}

vg_status vg_recording_list(const char *folder, GPtrArray **paths) {
    VG_TRY(check_manifest(folder));
    *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *live = g_strconcat(folder, "/live", NULL), *spoof = g_strconcat(folder, "/spoof", NULL);
    VG_TRY(list_below(live, 1, *paths));
    return list_below(spoof, 2, *paths);
}

static void clear_frame(void *frame) {
    g_free(((vg_recorded_frame *)frame)->path);
}

vg_status vg_recording_frames(const char *folder, const char *capture, GArray **frames) {
    g_autofree char *raw = raw_folder(folder, capture), *path = g_build_filename(raw, "capture.json", NULL);
    json_auto_t *about = NULL;
    VG_TRY(read_json(path, &about));
    const json_t *listed = json_object_get(about, "frames");
    if (json_array_size(listed) < 1 || json_array_size(listed) > VG_CHALLENGE_MOST_LEVELS)
        return vg_fail(VG_INVALID_ARGUMENT, "%s must list from 1 to %d frames", path,
                       VG_CHALLENGE_MOST_LEVELS);
    g_autoptr(GArray) read = g_array_new(false, false, sizeof(vg_recorded_frame));
    g_array_set_clear_func(read, clear_frame);
    json_int_t previous = 0, offset = 0;
    for (size_t i = 0; i < json_array_size(listed); i++, previous = offset) {
        json_t *light = NULL;
        if (json_unpack(json_array_get(listed, i), "{sI so}", "offset_us", &offset, "light", &light) != 0 ||
            offset < previous || offset > LONGEST_CAPTURE_US ||
            !(json_is_null(light) ||
              (json_is_number(light) && json_number_value(light) >= 0 && json_number_value(light) <= 1)))
            return vg_fail(VG_INVALID_ARGUMENT,
                           "%s: frame %zu needs an offset_us that is in order and under 30 s, "
                           "and a light from 0 to 1 or null",
                           path, i);
        vg_recorded_frame frame = {raw_frame(raw, i), offset,
                                   json_is_null(light) ? -1 : (float)json_number_value(light)};
        g_array_append_val(read, frame);
    }
    *frames = g_steal_pointer(&read);
    return vg_ok();
}
