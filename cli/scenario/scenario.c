#include "cli/scenario/scenario.h"

#include "common/base/file.h"

#include <glob.h>
#include <jansson.h>

enum {
    VERSION = 1,
    MOST_BYTES = 4 << 20,
    MOST_FILES = 100000
};

static const char *const CALLS[] = {"enrol", "verify", "identify", NULL};
static const char *const OUTCOMES[] = {"accept", "reject", "retry", NULL};

typedef struct {
    vg_arena *arena;
    const char *folder; /* with whatever a pattern would misread escaped */
    size_t files;
    vg_scenario *scenario;
} reading;

static vg_status add_files(reading *state, const char *pattern, vg_case *step) {
    if (!pattern)
        return vg_fail(VG_INVALID_ARGUMENT, "captures must be a list of paths");
    glob_t found = {0};
    glob(g_path_is_absolute(pattern) ? pattern
                                     : vg_arena_printf(state->arena, "%s/%s", state->folder, pattern),
         0, NULL, &found);
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < count && state->files++ < MOST_FILES; i++)
        vg_append(state->arena, step, files, vg_arena_text(state->arena, found.gl_pathv[i]));
    globfree(&found);
    if (state->files > MOST_FILES)
        return vg_fail(VG_INVALID_ARGUMENT, "a scenario has at most %d captures", MOST_FILES);
    return count
               ? vg_ok()
               : vg_fail(VG_NOT_FOUND, "no file matches %s; paths start from the scenario's folder", pattern);
}

static vg_status check_step(const vg_case *step, const char *reason) {
    const char *problem = !g_strv_contains(OUTCOMES, step->outcome) ? "expect must be accept, reject or retry"
                          : *reason && !step->reason
                              ? "reason is not one that docs/api.md lists, such as no_match"
                          : *reason && strcmp(step->outcome, "reject") != 0   ? "only a reject has a reason"
                          : !*step->subject && step->call != VG_CASE_IDENTIFY ? "subject is missing"
                          : !step->n_files == !*step->device             ? "give either captures or a device"
                          : step->call == VG_CASE_ENROL && *step->door   ? "an enrolment has no door"
                          : step->call != VG_CASE_ENROL && step->replace ? "only an enrolment can replace"
                                                                         : NULL;
    return problem ? vg_fail(VG_INVALID_ARGUMENT, "%s", problem) : vg_ok();
}

/* An enrolment takes all of its captures together. Otherwise each is a case of its own. */
static void add_cases(reading *state, const vg_case *step) {
    bool separate = step->call != VG_CASE_ENROL && step->n_files > 1;
    for (size_t i = 0; i < (separate ? step->n_files : 1); i++) {
        vg_case *one = vg_arena_copy(state->arena, step, sizeof *step);
        if (separate) {
            one->files += i;
            one->n_files = 1;
            g_autofree char *folder = g_path_get_dirname(*one->files), *palm = g_path_get_basename(folder);
            one->name =
                vg_arena_printf(state->arena, "%s [%s%s]", step->name, palm, strrchr(*one->files, '/'));
        }
        vg_append(state->arena, state->scenario, cases, one);
    }
}

static vg_status read_step(reading *state, json_t *object, size_t number) {
    vg_case step = {.subject = "", .device = "", .door = "", .sensor = ""};
    const char *call = "", *reason = "";
    int replace = false;
    json_t *captures = NULL;
    json_error_t error;
    if (json_unpack_ex(object, &error, JSON_STRICT, "{ss ss s?s s?s s?s s?s s?s s?s s?b s?o}", "call", &call,
                       "expect", &step.outcome, "name", &step.name, "subject", &step.subject, "device",
                       &step.device, "door", &step.door, "sensor", &step.sensor, "reason", &reason, "replace",
                       &replace, "captures", &captures) != 0)
        return vg_fail(VG_INVALID_ARGUMENT, "%s", error.text);
    while (CALLS[step.call] && strcmp(call, CALLS[step.call]) != 0)
        step.call++;
    if (!CALLS[step.call])
        return vg_fail(VG_INVALID_ARGUMENT, "call must be enrol, verify or identify");
    for (size_t i = 0; i < json_array_size(captures); i++)
        VG_TRY(add_files(state, json_string_value(json_array_get(captures, i)), &step));
    if (captures && !json_is_array(captures))
        VG_TRY(add_files(state, json_string_value(captures), &step));
    step.replace = replace;
    step.reason = vg_enum_value(&PbReason_type, reason);
    if (!step.name)
        step.name = g_strchomp(vg_arena_printf(state->arena, "step %zu: %s %s", number, call, step.subject));
    VG_TRY(check_step(&step, reason));
    add_cases(state, &step);
    return vg_ok();
}

static const char *literal_folder(vg_arena *arena, const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (const char *at = folder; *at; at++)
        g_string_append_printf(escaped, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    return vg_arena_text(arena, escaped->str);
}

static void release(void *object) {
    json_decref(object);
}

vg_status vg_scenario_read(vg_arena *arena, const char *path, vg_scenario *scenario) {
    g_autoptr(GBytes) file = NULL;
    VG_TRY(vg_file_read(path, MOST_BYTES, &file));
    const char *text = g_bytes_get_data(file, NULL);
    size_t mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    json_error_t error;
    json_t *root = vg_arena_keep(
        arena, json_loadb(text + mark, g_bytes_get_size(file) - mark, JSON_REJECT_DUPLICATES, &error),
        release);
    if (!root)
        return vg_fail(VG_INVALID_ARGUMENT, "%s, line %d: %s", path, error.line, error.text);
    if (json_integer_value(json_object_get(root, "version")) != VERSION)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "%s must say \"version\": %d, the only one that this Veingate reads", path, VERSION);
    *scenario = (vg_scenario){vg_arena_keep(arena, g_path_get_basename(path), g_free)};
    json_t *version = NULL, *steps = NULL;
    if (json_unpack_ex(root, &error, JSON_STRICT, "{so so s?s}", "version", &version, "steps", &steps, "name",
                       &scenario->name) != 0)
        return vg_fail(VG_INVALID_ARGUMENT, "%s: %s", path, error.text);
    reading state = {arena, literal_folder(arena, path), 0, scenario};
    for (size_t i = 0; i < json_array_size(steps); i++)
        VG_TRY(vg_within(vg_arena_printf(arena, "%s, step %zu", path, i + 1),
                         read_step(&state, json_array_get(steps, i), i + 1)));
    return scenario->n_cases ? vg_ok()
                             : vg_fail(VG_INVALID_ARGUMENT, "%s: steps must be a list of at least one", path);
}
