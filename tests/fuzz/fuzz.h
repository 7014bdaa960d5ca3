/* What a fuzz target provides, and what all of them share. An input's first byte picks one of the target's
 * readers, which gets the rest. */
#pragma once

#include "common/base/span.h"
#include "common/base/status.h"

/* A reader may refuse its input, but never as VG_INTERNAL or in broken UTF-8. */
typedef vg_status vg_fuzz_reader(vg_span input);

typedef struct {
    void (*start)(void); /* makes its fixtures, and calls vg_fuzz_seed */
    vg_fuzz_reader *readers[16];
    int test_runs; /* how many mutations the seeded driver tries */
} vg_fuzz_target;

extern const vg_fuzz_target vg_target;

/* For the engines. The seeds are GBytes, and live as long as the process. */
const GPtrArray *vg_fuzz_start(void);
vg_status vg_fuzz_run(vg_span input);

void vg_fuzz_seed(vg_fuzz_reader *reader, vg_span input);

/* Ends the process, as a finding, unless the status is a success. */
void vg_must(vg_status status);

/* The next `count` bytes, at most 8, as a number. An input that has run out gives zeros. */
uint64_t vg_fuzz_take(vg_span *input, size_t count);

/* A copy of `original`, changed as `edits` says; the caller unrefs it. A fuzzer that mutated a large file
 * itself would spend its time on pixels and weights, so it mutates a short list of edits instead. */
GBytes *vg_edited(vg_span original, vg_span edits);

/* Seeds a reader whose input is one byte, below `choices`, and then such a list. */
void vg_fuzz_seed_edits(vg_fuzz_reader *reader, size_t choices);

/* A path in a folder that is removed at exit. The caller frees it. */
char *vg_scratch_path(const char *name);

/* The same, having written the file. */
char *vg_scratch_file(const char *name, vg_span contents);
