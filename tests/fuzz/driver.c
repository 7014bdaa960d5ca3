/* Runs a target without libFuzzer: its seeds, then seeded mutations of them. Given files, it runs those. */
#include "common/base/file.h"
#include "common/base/random.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

static void run_mutation(vg_span seed, vg_random *random, size_t *accepted) {
    g_autofree uint8_t *input = g_memdup2(seed.data, seed.size);
    size_t size = seed.size;
    /* The first byte picks the reader, and stays. */
    for (uint32_t changes = 1 + vg_random_below(random, 4); changes && size > 1; changes--) {
        size_t at = 1 + vg_random_below(random, size - 1);
        uint32_t kind = vg_random_below(random, 16);
        if (kind == 0)
            size = at;
        else
            input[at] = kind < 8 ? input[at] ^ 1 << kind % 7 : (uint8_t)vg_random_next(random);
    }
    *accepted += vg_fuzz_run((vg_span){input, size}).code == VG_OK;
}

int main(int argc, char **argv) {
    const GPtrArray *seeds = vg_fuzz_start();
    for (int i = 1; i < argc; i++) {
        g_autoptr(GBytes) file = NULL;
        vg_must(vg_file_read(argv[i], 1 << 24, &file));
        vg_status status = vg_fuzz_run(vg_span_of_bytes(file));
        printf("%s: %s %s\n", argv[i], vg_code_name(status.code), status.message);
    }
    if (argc > 1)
        return 0;
    size_t good_seeds = 0, accepted = 0;
    for (guint i = 0; i < seeds->len; i++)
        good_seeds += vg_fuzz_run(vg_span_of_bytes(seeds->pdata[i])).code == VG_OK;
    vg_random random = vg_random_seeded(1, 0);
    for (int run = 0; run < vg_target.test_runs && seeds->len; run++)
        run_mutation(vg_span_of_bytes(seeds->pdata[run % seeds->len]), &random, &accepted);
    printf("%zu of %u seeds and %zu of %d mutations were accepted\n", good_seeds, seeds->len, accepted,
           vg_target.test_runs);
    /* Seeds that a change of format has left behind would test nothing but the first check. */
    return 2 * good_seeds <= seeds->len;
}
