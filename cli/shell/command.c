#include "cli/shell/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

vg_status vg_cli_misuse(const vg_cli *cli, const char *problem) {
    return vg_fail(VG_INVALID_ARGUMENT, "%s\nusage: veingate %s%s %s%s[--help]", problem,
                   cli->needs_site ? "--site DIR " : "", cli->command->name, cli->command->arguments,
                   *cli->command->arguments ? " " : "");
}

static void keep_texts(vg_arena *arena, const GOptionEntry *options) {
    for (const GOptionEntry *option = options; option && option->long_name; option++)
        if (option->arg == G_OPTION_ARG_STRING || option->arg == G_OPTION_ARG_FILENAME)
            vg_arena_keep(arena, *(char **)option->arg_data, g_free);
        else if (option->arg == G_OPTION_ARG_STRING_ARRAY || option->arg == G_OPTION_ARG_FILENAME_ARRAY)
            vg_arena_keep(arena, *(char ***)option->arg_data, (GDestroyNotify)g_strfreev);
}

vg_status vg_cli_parse(vg_cli *cli, const GOptionEntry *options, int fewest, int most) {
    char *site = NULL;
    const GOptionEntry shared[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &cli->json, "Print the result as JSON", NULL},
        {"site", 0, 0, G_OPTION_ARG_FILENAME, &site, "The site's folder, for commands that use one", "DIR"},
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
    keep_texts(cli->arena, options);
    keep_texts(cli->arena, shared);
    cli->site = site ? site : cli->site;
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
