/* `veingate bench identify`: one thread's search of a large gallery, in this process. */
#include "cli/first_model/first_model.h"
#include "cli/match_eval/roster.h"
#include "cli/palm_set/options.h"
#include "cli/report/scores.h"
#include "cli/shell/command.h"
#include "common/base/random.h"

#include <math.h>

enum {
    MOST_PALMS = 10 * 1000 * 1000,
    MOST_LISTED = 10000,
    DRAWN_PALMS = 40,
    FEWEST_SEARCHES = 200,
    DISTRACTOR_TEMPLATES = 3,
};

typedef struct {
    vg_roster known;     /* the palms that are searched for; the distractors are numbered after them */
    vg_roster stand_ins; /* whose vein codes the distractors borrow */
    size_t shortlist;
    const vg_probe *probe;
    vg_status failure;
} bench;

static void clear_bench(bench *run) {
    vg_roster_clear(&run->known);
    vg_roster_clear(&run->stand_ins);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bench, clear_bench)

/* Each coordinate's mean and spread among the known templates, at one length. */
static void measure_vectors(const vg_roster *known, float *mean, float *spread) {
    double sums[VG_VECTOR_BYTES] = {0}, squares[VG_VECTOR_BYTES] = {0}, count = 0;
    for (const vg_roster_palm *palm = known->palms; palm < known->palms + known->palm_count; palm++)
        for (size_t at = 0; at < palm->count; at++, count++) {
            int8_t row[VG_VECTOR_BYTES];
            vg_scan_row(palm->vectors + at * VG_VECTOR_BYTES, 1, row);
            for (int i = 0; i < VG_VECTOR_BYTES; i++) {
                sums[i] += row[i];
                squares[i] += row[i] * row[i];
            }
        }
    for (int i = 0; i < VG_VECTOR_BYTES; i++) {
        mean[i] = sums[i] / count;
        spread[i] = sqrt(fmax(squares[i] / count - mean[i] * mean[i], 1));
    }
}

/* The distractors' vectors are random, with the known palms' mean and spread, so that they crowd the
 * shortlist about as real strangers would. */
static void add_distractors(vg_roster *known, size_t count) {
    float mean[VG_VECTOR_BYTES], spread[VG_VECTOR_BYTES], normals[1 << 12];
    measure_vectors(known, mean, spread);
    vg_random random = vg_random_seeded(1, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(normals); i++)
        normals[i] = vg_random_normal(&random);
    for (size_t added = 0, hidden = 0; added < count; added++) {
        /* Putting a palm again moves it to the end, so the known palms end up spread through the gallery. */
        for (; hidden * count < (added + 1) * known->palm_count; hidden++)
            if (known->palms[hidden].count)
                vg_index_put(known->index, hidden, 0, known->palms[hidden].vectors,
                             known->palms[hidden].count);
        int8_t vectors[DISTRACTOR_TEMPLATES][VG_VECTOR_BYTES];
        for (int i = 0; i < VG_VECTOR_BYTES; i++) {
            long value =
                lrintf(mean[i] + spread[i] * normals[vg_random_below(&random, G_N_ELEMENTS(normals))]);
            for (int copy = 0; copy < DISTRACTOR_TEMPLATES; copy++)
                vectors[copy][i] = (int8_t)CLAMP(value, -INT8_MAX, INT8_MAX);
        }
        vg_index_put(known->index, known->palm_count + added, 0, (const int8_t *)vectors,
                     DISTRACTOR_TEMPLATES);
        if (added % 4096 == 0 || added + 1 == count)
            vg_progress_report(vg_cli_progress(), "Adding distractors", added + 1, count);
    }
}

static double score_palm(void *context, uint64_t number) {
    bench *run = context;
    const vg_roster_palm *palm = number < run->known.palm_count
                                     ? &run->known.palms[number]
                                     : &run->stand_ins.palms[number % run->stand_ins.palm_count];
    double score = -INFINITY;
    if (palm->count && run->failure.code == VG_OK)
        run->failure = vg_probe_score(run->probe, palm->templates, palm->count, &score);
    return score;
}

static vg_status search(bench *run, const vg_roster_capture *capture, double *milliseconds, bool *found) {
    gint64 start = g_get_monotonic_time();
    g_autoptr(vg_probe) probe = NULL;
    VG_TRY(vg_probe_new(run->known.scorer, capture->template_bytes, &probe));
    vg_scan_query query;
    vg_probe_query(probe, &query);
    run->probe = probe;
    vg_search_request request = {run->known.index, &query, UINT64_MAX,    VG_DEFAULT_FALSE_POSITIVE_RATE,
                                 score_palm,       run,    run->shortlist};
    *found = vg_roster_search(&request, vg_index_size(run->known.index)).best == capture->palm;
    *milliseconds = MAX(g_get_monotonic_time() - start, 1) / 1e3;
    return run->failure;
}

static vg_status time_searches(vg_cli *cli, bench *run) {
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(double));
    size_t probes = run->known.probe_count, turns = (FEWEST_SEARCHES + probes - 1) / probes * probes,
           first = 0;
    double total = 0;
    for (size_t turn = 0; turn < turns; turn++) {
        const vg_roster_capture *capture = &run->known.probes[turn % probes];
        vg_progress_report(vg_cli_progress(), "Searching", turn + 1, turns);
        if (capture->advice)
            continue;
        double milliseconds;
        bool found = false;
        VG_TRY(search(run, capture, &milliseconds, &found));
        g_array_append_val(times, milliseconds);
        total += milliseconds;
        first += found && turn < probes;
    }
    if (times->len == 0)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "no probe shows a usable palm: if they are ready-cut ROIs, add --roi");
    vg_scores sorted = vg_scores_sorted((double *)times->data, times->len);
    double median = vg_scores_percentile(sorted, 50), slow = vg_scores_percentile(sorted, 99);
    size_t palms = vg_index_size(run->known.index);
    vg_cli_print(cli,
                 json_pack("{sI sI sf sf sf sI sI}", "palms", (json_int_t)palms, "shortlist",
                           (json_int_t)run->shortlist, "p50_ms", median, "p99_ms", slow, "per_second",
                           1000 * times->len / total, "probes", (json_int_t)probes, "rank1",
                           (json_int_t)first),
                 "%zu palms, with synthetic distractors; a shortlist of %zu\n"
                 "median %.2f ms, 99th percentile %.2f ms, %.0f searches a second on one thread\n"
                 "%zu of %zu probes found their own palm first",
                 palms, run->shortlist, median, slow, 1000 * times->len / total, first, probes);
    return vg_ok();
}

static vg_status bench_identify(vg_cli *cli) {
    gboolean ready_cut = false;
    int shortlist = 0;
    char *folder = NULL, *model_path = NULL;
    const GOptionEntry options[] = {
        {"set", 0, 0, G_OPTION_ARG_FILENAME, &folder, "Search for these palms, not for synthetic ones",
         "SET"},
        {"shortlist", 0, 0, G_OPTION_ARG_INT, &shortlist,
         "Compare this many palms by vein code, not the matcher's number", "N"},
        vg_option_roi(&ready_cut),
        vg_option_model(&model_path),
        {0},
    };
    VG_TRY(vg_cli_parse(cli, options, 1, 1));
    guint64 count;
    if (!g_ascii_string_to_unsigned(cli->words[0], 10, 1, MOST_PALMS, &count, NULL))
        return vg_cli_misuse(cli, "COUNT must be a number of palms from 1 to 10000000");
    if (shortlist < 0 || shortlist > MOST_LISTED)
        return vg_cli_misuse(cli, "--shortlist must be from 1 to 10000");
    g_autoptr(vg_model) model = NULL;
    g_auto(vg_palm_set) set = {0};
    g_auto(bench) run = {0};
    VG_TRY(vg_projection_or_first(model_path, &model));
    if (folder)
        VG_TRY(vg_palm_set_list(folder, NULL, &set));
    VG_TRY(folder ? vg_roster_read(&set, ready_cut, model, vg_cli_progress(), &run.known)
                  : vg_roster_draw(0, MIN(count, DRAWN_PALMS), model, vg_cli_progress(), &run.known));
    size_t known = vg_index_size(run.known.index);
    if (count > known) {
        VG_TRY(vg_roster_draw(MOST_PALMS, MIN(count - known, DRAWN_PALMS), model, NULL, &run.stand_ins));
        add_distractors(&run.known, count - known);
    }
    size_t palms = vg_index_size(run.known.index);
    run.shortlist = shortlist ? MIN((size_t)shortlist, palms) : vg_shortlist_size(palms);
    return time_searches(cli, &run);
}

const vg_command vg_commands_bench_identify[] = {
    {"bench identify", "COUNT [--set SET]",
     "Time a search of COUNT palms, from template to verdict\n\n"
     "The gallery is filled up with synthetic distractors. It takes about 700 bytes of memory a palm.",
     bench_identify},
    {0},
};
