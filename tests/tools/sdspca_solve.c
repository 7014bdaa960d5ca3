/* sdspca_solve METHOD COUNT WIDTH K ALPHA BETA DELTA ROUNDS
 *
 * Reads COUNT labels (u32) and rows (f32) on stdin. Writes the projection, then the number of rounds (f32).
 */
#include "cli/shell/process.h"
#include "services/feature/sdspca.h"

#include <stdio.h>

static vg_status solve(char **words) {
    VG_TRY(vg_process_start());
    double numbers[7];
    for (int i = 0; i < 7; i++)
        numbers[i] = g_ascii_strtod(words[i + 1], NULL);
    size_t count = numbers[0], width = numbers[1], k = numbers[2];
    vg_sdspca_settings settings = {0, numbers[3], numbers[4], numbers[5], k, 3, numbers[6]};
    VG_TRY(vg_subspace_method_parse(words[0], &settings.method));
    g_autofree uint32_t *labels = g_new(uint32_t, count);
    g_autofree float *rows = g_new(float, count *width), *result = g_new0(float, width *k + 1);
    if (fread(labels, sizeof *labels, count, stdin) != count ||
        fread(rows, width * sizeof *rows, count, stdin) != count)
        return vg_fail(VG_INVALID_ARGUMENT, "the input is short");
    vg_sdspca_outcome outcome;
    VG_TRY(vg_sdspca_solve((vg_samples){rows, labels, count, width}, &settings, NULL, result, &outcome));
    result[width * k] = outcome.rounds;
    fwrite(result, sizeof *result, width * k + 1, stdout);
    return vg_ok();
}

int main(int count, char **words) {
    vg_status status =
        count == 9 ? solve(words + 1) : vg_fail(VG_INVALID_ARGUMENT, "eight arguments are needed");
    fputs(status.message, stderr);
    return status.code != VG_OK;
}
