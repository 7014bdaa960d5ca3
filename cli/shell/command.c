#include "cli/shell/command.h"

#include <cblas.h>
#include <locale.h>
#include <malloc.h>
#include <openssl/crypto.h>
#include <signal.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

vg_status vg_cli_misuse(const vg_cli *cli, const char *problem) {
    return vg_fail(VG_INVALID_ARGUMENT, "%s\nusage: veingate %s %s", problem, cli->command->name,
                   cli->command->arguments);
}

vg_status vg_cli_parse(vg_cli *cli, const GOptionEntry *options, int fewest, int most) {
    const GOptionEntry shared[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &cli->json, "Print the result as JSON", NULL},
        {"site", 0, 0, G_OPTION_ARG_FILENAME, &cli->site, "The site's folder, for commands that use one",
         "DIR"},
        {0},
    };
    g_autofree char *program = g_strconcat("veingate ", cli->command->name, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(cli->command->arguments);
    g_option_context_set_summary(context, cli->command->summary);
    if (options)
        g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_main_entries(context, shared, NULL);

    /* GLib expects the program's name first; the last word of the command's name stands there. */
    int count = cli->count + 1;
    char **words = cli->words - 1;
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &count, &words, &error))
        return vg_cli_misuse(cli, error->message);
    cli->count = 0;
    for (int i = 1, separators = 0; i < count; i++)
        if (strcmp(words[i], "--") != 0 || separators++)
            cli->words[cli->count++] = words[i];
    if (cli->count < fewest || cli->count > most)
        return vg_cli_misuse(cli, cli->count < fewest ? "too few arguments" : "too many arguments");
    return vg_ok();
}

void vg_cli_print(const vg_cli *cli, json_t *result, const char *format, ...) {
    if (cli->json) {
        json_dumpf(result, stdout, JSON_REAL_PRECISION(8));
    } else {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *text = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        fputs(text, stdout);
    }
    putchar('\n');
    fflush(stdout);
    json_decref(result);
}

static void report_progress(G_GNUC_UNUSED void *context, const char *stage, size_t done, size_t total) {
    enum {
        BAR_WIDTH = 30
    };
    static char last_stage[80];
    static gint64 last_time;
    bool terminal = isatty(STDERR_FILENO), finished = done >= total;
    gint64 now = g_get_monotonic_time(), pause = terminal ? G_USEC_PER_SEC / 10 : 5 * G_USEC_PER_SEC;
    if (!strncmp(stage, last_stage, sizeof last_stage - 1) && !finished && now - last_time < pause)
        return;
    g_strlcpy(last_stage, stage, sizeof last_stage);
    last_time = now;
    if (!terminal) {
        fprintf(stderr, "%s: %zu of %zu\n", stage, done, total);
        return;
    }
    g_autofree char *bar = g_strnfill(finished ? BAR_WIDTH : BAR_WIDTH * done / total, '#');
    fprintf(stderr, "\r\033[K[%-*s] %s: %zu of %zu%s", BAR_WIDTH, bar, stage, done, total,
            finished ? "\n" : "");
}

const vg_progress *vg_cli_progress(void) {
    static const vg_progress progress = {report_progress, NULL};
    return &progress;
}

/* OpenBLAS exports this, and has no header for it. */
int blas_thread_shutdown_(void);

vg_status vg_process_start(void) {
    /* Arguments are UTF-8 whatever the locale says, and numbers keep their decimal point. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A write to a closed Redis connection would otherwise end the process. */
    signal(SIGPIPE, SIG_IGN);
    /* gRPC's threads outlive main, so OpenSSL must not free its state at exit. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    if (sodium_init() < 0)
        return vg_fail(VG_INTERNAL, "libsodium cannot start: the system has no source of randomness");
    if (openblas_get_parallel() != OPENBLAS_THREAD)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "this OpenBLAS is not safe under threads: install libopenblas0-pthread");
    /* We split work over threads ourselves, and results then do not depend on the processor count. */
    openblas_set_num_threads(1);
    /* Its pool would spin for nothing, and would take the signals that a service waits for. */
    blas_thread_shutdown_();
    /* By default each image's memory would go back to the kernel, and be faulted in again for the next. */
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    return vg_ok();
}
