/* `veingate bench liveness`: the time from pixels to a verdict, on one thread. */
#include "cli/liveness/captures.h"
#include "cli/liveness/options.h"
#include "cli/report/scores.h"
#include "common/image/codec.h"
#include "services/liveness/detector.h"

#include <time.h>

enum {
    TIMINGS = 200
};

/* This thread's processor time, which other programs disturb less than they do the clock's. */
static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

/* Adds the time of one verdict, unless the image has nothing to judge. */
static vg_status time_file(const vg_detector *detector, const char *path, GArray *times) {
    g_auto(vg_image) frame = {0};
    VG_TRY(vg_image_read(path, &frame));
    g_auto(vg_image) evidence = vg_capture_evidence(vg_image_view(&frame), vg_detector_modality(detector));
    vg_liveness result;
    double start = milliseconds();
    VG_TRY(
        vg_within(path, vg_detect(detector, vg_image_view(&evidence), frame.width, frame.height, &result)));
    double spent = milliseconds() - start;
    if (result.advice == VG_ADVICE_NONE)
        g_array_append_val(times, spent);
    return vg_ok();
}

static void print_times(const vg_cli *cli, const vg_model *model, GArray *times) {
    vg_scores sorted = vg_scores_sorted((double *)times->data, times->len);
    double total = 0, median = vg_scores_percentile(sorted, 50), tail = vg_scores_percentile(sorted, 99);
    for (size_t i = 0; i < sorted.count; i++)
        total += sorted.values[i];
    double rate = 1000 * (double)sorted.count / total;
    const char *network = json_string_value(json_object_get(vg_model_about(model), "network"));
    vg_cli_print(cli,
                 json_pack("{sf sf sf si ss}", "p50_ms", median, "p99_ms", tail, "per_second", rate,
                           "verdicts", (int)sorted.count, "network", network),
                 "%s\n%zu verdicts on one thread: median %.2f ms, p99 %.2f ms, %.0f a second", network,
                 sorted.count, median, tail, rate);
}

static vg_status bench_liveness(vg_cli *cli) {
    vg_liveness_options options = {0};
    char *model_path = NULL;
    const GOptionEntry own[] = {
        {"model", 0, 0, G_OPTION_ARG_FILENAME, &model_path,
         "Time this model; otherwise one is trained on DIR", "MODEL"},
        {0},
    };
    VG_TRY(vg_liveness_parse(cli, own, &options));
    /* A whole data set may be named for its training half. */
    g_autofree char *half = g_build_filename(cli->words[0], "train", NULL);
    const char *folder = g_file_test(half, G_FILE_TEST_IS_DIR) ? half : cli->words[0];
    g_auto(vg_recordings) recordings = {0};
    VG_TRY(vg_recordings_list(folder, options.pattern, NULL, &recordings));
    g_autoptr(vg_model) model = NULL;
    g_autoptr(vg_detector) detector = NULL;
    VG_TRY(vg_liveness_model(model_path, folder, &options, &model));
    VG_TRY(vg_detector_new(model, &detector));

    g_autoptr(GArray) times = g_array_new(false, false, sizeof(double));
    for (size_t i = 0; i < TIMINGS; i++) {
        VG_TRY(time_file(detector, vg_recording_at(&recordings, i * recordings.files->len / TIMINGS)->path,
                         times));
        vg_progress_report(vg_cli_progress(), "timing", i + 1, TIMINGS);
    }
    if (!times->len)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the model is for a %s, and no image shows one: check --model and the folder",
                       vg_modality_name(vg_detector_modality(detector)));
    print_times(cli, model, times);
    return vg_ok();
}

const vg_command vg_commands_bench_liveness[] = {
    {"bench liveness", "DIR", "Time the liveness check, from pixels to the verdict, on one thread",
     bench_liveness},
    {0},
};
