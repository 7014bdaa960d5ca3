/* libFuzzer's entry points. If its last argument is a folder, the target's seeds are written there. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    const GPtrArray *seeds = vg_fuzz_start();
    const char *corpus = (*argv)[*argc - 1];
    for (guint i = 0; i < seeds->len && g_file_test(corpus, G_FILE_TEST_IS_DIR); i++) {
        g_autofree char *path = g_strdup_printf("%s/seed-%u", corpus, i);
        vg_span seed = vg_span_of_bytes(seeds->pdata[i]);
        if (!g_file_set_contents_full(path, (const char *)seed.data, (gssize)seed.size,
                                      G_FILE_SET_CONTENTS_NONE, 0600, NULL))
            g_error("cannot write %s", path);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    vg_fuzz_run((vg_span){data, size});
    return 0;
}
