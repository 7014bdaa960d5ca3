#include "common/metrics/metrics.h"

#include "common/base/lock.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

typedef enum {
    COUNTER,
    GAUGE,
    HISTOGRAM
} kind;

typedef struct {
    const char *name;
    kind kind;
    const char *help;
    const char *labels[4];
} family;

// clang-format off
static const family FAMILIES[VG_METRIC_COUNT] = {
    [VG_METRIC_BUILD] = {"veingate_build_info", GAUGE, "Always 1.", {"version"}},
    [VG_METRIC_READY] = {"veingate_ready", GAUGE, "1 while serving, 0 while starting or draining."},
    [VG_METRIC_CALLS] = {"veingate_calls_total", COUNTER, "Calls answered, by gRPC status.", {"method", "code"}},
    [VG_METRIC_CALL_SECONDS] = {"veingate_call_seconds", HISTOGRAM,
        "From the arrival of an admitted unary call to its answer.", {"method"}},
    [VG_METRIC_CALLS_WAITING] = {"veingate_calls_waiting", GAUGE, "Calls queued for a thread."},
    [VG_METRIC_CALLS_RUNNING] = {"veingate_calls_running", GAUGE, "Unary calls being handled."},
    [VG_METRIC_THREADS] = {"veingate_threads", GAUGE, "How many unary calls can be handled at once."},
    [VG_METRIC_STAGE_SECONDS] = {"veingate_stage_seconds", HISTOGRAM,
        "How long the coordinator waited for a worker.", {"stage"}},
    [VG_METRIC_SECOND_TRIES] = {"veingate_second_tries_total", COUNTER,
        "Worker calls sent to another replica, because one failed or was slow.", {"stage", "cause"}},
    [VG_METRIC_REPLICAS] = {"veingate_replicas", GAUGE, "Replicas that the coordinator knows of.", {"stage", "state"}},
    [VG_METRIC_STORE_SECONDS] = {"veingate_store_seconds", HISTOGRAM,
        "Length of a transaction, with the wait for its turn.", {"access"}},
    [VG_METRIC_STORE_FAILURES] = {"veingate_store_failures_total", COUNTER, "Store operations that failed."},
    [VG_METRIC_STORE_REWINDS] = {"veingate_store_rewinds_total", COUNTER,
        "Times that the store was found at an earlier state."},
    [VG_METRIC_DECISIONS] = {"veingate_decisions_total", COUNTER,
        "Stored decisions; the reason of an accept is accepted.", {"kind", "reason"}},
    [VG_METRIC_RETRIES] = {"veingate_retries_total", COUNTER, "People asked to try again.", {"advice"}},
    [VG_METRIC_CACHE_READS] = {"veingate_cache_reads_total", COUNTER, "Palms whose templates came from Redis (hit) or from the store (miss).", {"result"}},
    [VG_METRIC_CACHE_UP] = {"veingate_cache_up", GAUGE, "1 while Redis is in use."},
    [VG_METRIC_DEVICE_UP] = {"veingate_device_up", GAUGE, "1 if the capture service of a device answers.", {"device"}},
    [VG_METRIC_DOORS_OFFLINE] = {"veingate_doors_offline", GAUGE, "Doors whose device does not answer."},
    [VG_METRIC_OWN_EXPIRY] = {"veingate_certificate_expiry_timestamp_seconds", GAUGE,
        "When the certificate in this service's identity file expires; 0 if the file is not usable."},
    [VG_METRIC_ISSUED_EXPIRY] = {"veingate_issued_certificate_expiry_timestamp_seconds", GAUGE,
        "When the next holder of a role is left without a valid certificate; 0 if there is none.", {"role"}},
    [VG_METRIC_CPU_SECONDS] = {"process_cpu_seconds_total", COUNTER, "Processor time used."},
    [VG_METRIC_RESIDENT_BYTES] = {"process_resident_memory_bytes", GAUGE, "Resident memory."},
};
// clang-format on

/* Seconds. A whole verification takes a few milliseconds. */
static const double BOUNDS[] = {0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
                                0.05,    0.1,    0.25,  0.5,    1,     2.5,  10};

typedef struct {
    double value; /* for a histogram, the sum */
    guint64 buckets[G_N_ELEMENTS(BOUNDS) + 1];
} series;

static const char *service_name;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *recorded[VG_METRIC_COUNT]; /* the labels, as they are printed, to series */

void vg_metrics_start(const char *service) {
    for (int metric = 0; metric < VG_METRIC_COUNT; metric++)
        recorded[metric] = g_hash_table_new(g_str_hash, g_str_equal);
    service_name = service;
    vg_record(VG_METRIC_BUILD, 1, VG_VERSION);
}

static void append_label(GString *text, const char *name, const char *value) {
    g_string_append(g_string_append(text, name), "=\"");
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            g_string_append_c(text, '\\');
        g_string_append_c(text, *value == '\n' ? 'n' : *value);
    }
    g_string_append_c(text, '"');
}

/* Under the lock. */
static series *find_series(vg_metric metric, const char *const *labels) {
    static GString *key;
    key = key ? g_string_truncate(key, 0) : g_string_new(NULL);
    append_label(key, "component", service_name);
    for (size_t i = 0; labels[i]; i++)
        append_label(g_string_append_c(key, ','), FAMILIES[metric].labels[i], labels[i]);
    series *found = g_hash_table_lookup(recorded[metric], key->str);
    if (!found)
        g_hash_table_insert(recorded[metric], g_strdup(key->str), found = g_new0(series, 1));
    return found;
}

void vg_record_labelled(vg_metric metric, double value, const char *const *labels) {
    if (!service_name)
        return;
    VG_HOLD(&lock);
    series *found = find_series(metric, labels);
    found->value = FAMILIES[metric].kind == GAUGE ? value : found->value + value;
    if (FAMILIES[metric].kind != HISTOGRAM)
        return;
    size_t bucket = 0;
    while (bucket < G_N_ELEMENTS(BOUNDS) && value > BOUNDS[bucket])
        bucket++;
    found->buckets[bucket]++;
}

static void record_process(void) {
    g_autofree char *sizes = NULL;
    if (g_file_get_contents("/proc/self/statm", &sizes, NULL, NULL) && strchr(sizes, ' '))
        vg_record(VG_METRIC_RESIDENT_BYTES,
                  g_ascii_strtoll(strchr(sizes, ' '), NULL, 10) * sysconf(_SC_PAGESIZE));
    VG_HOLD(&lock);
    find_series(VG_METRIC_CPU_SECONDS, (const char *[]){NULL})->value = (double)clock() / CLOCKS_PER_SEC;
}

static void print_histogram(GString *text, const char *name, const char *labels, const series *histogram) {
    guint64 count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(histogram->buckets); i++) {
        char bound[G_ASCII_DTOSTR_BUF_SIZE] = "+Inf";
        if (i < G_N_ELEMENTS(BOUNDS))
            g_ascii_formatd(bound, sizeof bound, "%g", BOUNDS[i]);
        count += histogram->buckets[i];
        g_string_append_printf(text, "%s_bucket{%s,le=\"%s\"} %" G_GUINT64_FORMAT "\n", name, labels, bound,
                               count);
    }
    g_string_append_printf(text, "%s_count{%s} %" G_GUINT64_FORMAT "\n", name, labels, count);
}

static void print_family(GString *text, vg_metric metric) {
    static const char *const KINDS[] = {"counter", "gauge", "histogram"};
    const family *about = &FAMILIES[metric];
    VG_HOLD(&lock);
    if (g_hash_table_size(recorded[metric]))
        g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", about->name, about->help, about->name,
                               KINDS[about->kind]);
    GHashTableIter each;
    g_hash_table_iter_init(&each, recorded[metric]);
    const char *labels;
    for (const series *one; g_hash_table_iter_next(&each, (void **)&labels, (void **)&one);) {
        if (about->kind == HISTOGRAM)
            print_histogram(text, about->name, labels, one);
        char value[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append_printf(text, "%s%s{%s} %s\n", about->name, about->kind == HISTOGRAM ? "_sum" : "",
                               labels, g_ascii_formatd(value, sizeof value, "%.15g", one->value));
    }
}

char *vg_metrics_text(void) {
    record_process();
    GString *text = g_string_new(NULL);
    for (int metric = 0; metric < VG_METRIC_COUNT; metric++)
        print_family(text, (vg_metric)metric);
    return g_string_free(text, false);
}
