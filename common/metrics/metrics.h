/* A service's Prometheus metrics. Thread-safe. No label may hold a subject's name, or anything else that a
 * caller chooses freely: each new value is a series that stays in memory. */
#pragma once

#include <glib.h>

/* metrics.c gives each its name, kind and labels. */
typedef enum {
    VG_METRIC_BUILD,
    VG_METRIC_READY,
    VG_METRIC_CALLS,
    VG_METRIC_CALL_SECONDS,
    VG_METRIC_CALLS_WAITING,
    VG_METRIC_CALLS_RUNNING,
    VG_METRIC_THREADS,
    VG_METRIC_STAGE_SECONDS,
    VG_METRIC_SECOND_TRIES,
    VG_METRIC_REPLICAS,
    VG_METRIC_STORE_SECONDS,
    VG_METRIC_STORE_FAILURES,
    VG_METRIC_STORE_REWINDS,
    VG_METRIC_DECISIONS,
    VG_METRIC_RETRIES,
    VG_METRIC_CACHE_READS,
    VG_METRIC_CACHE_UP,
    VG_METRIC_DEVICE_UP,
    VG_METRIC_DOORS_OFFLINE,
    VG_METRIC_OWN_EXPIRY,
    VG_METRIC_ISSUED_EXPIRY,
    VG_METRIC_CPU_SECONDS,
    VG_METRIC_RESIDENT_BYTES,
    VG_METRIC_COUNT,
} vg_metric;

/* Until this is called, before any thread starts, nothing is recorded. */
void vg_metrics_start(const char *service);

/* Adds to a counter, sets a gauge, or observes for a histogram. The values of its labels follow, in order:
 * vg_record(VG_METRIC_CALLS, 1, "Verify", "OK"). */
#define vg_record(metric, ...) vg_record_labelled((metric), VG_VALUE_AND_LABELS(__VA_ARGS__, NULL))
#define VG_VALUE_AND_LABELS(value, ...) (double)(value), ((const char *const[]){__VA_ARGS__})
void vg_record_labelled(vg_metric metric, double value, const char *const *labels);

/* `start_us` is from g_get_monotonic_time. */
static inline double vg_seconds_since(gint64 start_us) {
    return (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
}

/* Everything recorded, in Prometheus's text format. The caller frees it. */
char *vg_metrics_text(void);
