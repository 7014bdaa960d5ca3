/* Finds the command that the arguments name, and runs it. */
#include "cli/shell/command.h"

#include <stdio.h>
#include <string.h>

#define VG_COMMAND_GROUP(name) extern const vg_command vg_commands_##name[];
#include "command_groups.inc"
#undef VG_COMMAND_GROUP

static const vg_command *const groups[] = {
#define VG_COMMAND_GROUP(name) vg_commands_##name,
#include "command_groups.inc"
    NULL};

/* Lists the commands whose name starts with `prefix`, and returns how many there are. */
static int list_commands(GString *text, const char *prefix) {
    int count = 0;
    for (const vg_command *const *group = groups; *group; group++)
        for (const vg_command *command = *group; command->name; command++)
            if (g_str_has_prefix(command->name, prefix) && ++count)
                g_string_append_printf(text, "  %-20s %.*s\n", command->name,
                                       (int)strcspn(command->summary, "\n"), command->summary);
    return count;
}

static const vg_command *find_command(const char *name) {
    for (const vg_command *const *group = groups; *group; group++)
        for (const vg_command *command = *group; command->name; command++)
            if (!strcmp(command->name, name))
                return command;
    return NULL;
}

static bool asks_for_help(const char *word) {
    return word && (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"));
}

static vg_exit show_usage(char **words) {
    g_autoptr(GString) text = g_string_new("usage: veingate [--site DIR] COMMAND [--json] [--help]\n\n");
    g_autofree char *family = g_strconcat(words[0] ? words[0] : "", " ", NULL);
    bool known_family = list_commands(text, family) > 0;
    if (!known_family)
        list_commands(text, "");
    bool wanted = asks_for_help(words[known_family]);
    if (!wanted && words[0] && !known_family)
        fprintf(stderr, "veingate: there is no command \"%s\"\n", words[0]);
    fputs(text->str, wanted ? stdout : stderr);
    return wanted ? VG_EXIT_DONE : VG_EXIT_FAULT;
}

/* Takes the options that may stand before the command's name. */
static char **take_leading_options(vg_cli *cli, char **words) {
    for (; *words; words++) {
        if (!strcmp(*words, "--json")) {
            cli->json = true;
        } else if (g_str_has_prefix(*words, "--site=") || (!strcmp(*words, "--site") && words[1])) {
            const char *joined = strchr(*words, '=');
            g_free(cli->site);
            cli->site = g_strdup(joined ? joined + 1 : *++words);
        } else {
            break;
        }
    }
    return words;
}

static vg_exit run(vg_cli *cli, char **words) {
    if (words[0] && !strcmp(words[0], "--version")) {
        vg_cli_print(cli, json_pack("{ss}", "version", VG_VERSION), "veingate %s", VG_VERSION);
        return VG_EXIT_DONE;
    }
    if (!words[0])
        return show_usage(words);
    g_autofree char *two_words = g_strjoin(" ", words[0], words[1], NULL);
    cli->command = words[1] ? find_command(two_words) : NULL;
    cli->words = words + (cli->command ? 2 : 1);
    if (!cli->command && !(cli->command = find_command(words[0])))
        return show_usage(words);
    cli->count = (int)g_strv_length(cli->words);

    vg_status status = vg_process_start();
    if (status.code == VG_OK)
        status = cli->command->run(cli);
    if (status.code == VG_OK && ferror(stdout))
        status = vg_fail(VG_FAILED_PRECONDITION, "cannot write the result");
    if (status.code == VG_OK)
        return cli->exit;
    fprintf(stderr, "veingate: %s\n", status.message);
    if (cli->json)
        vg_cli_print(cli, json_pack("{ss ss}", "error", status.message, "code", vg_code_name(status.code)),
                     "%s", "");
    return VG_EXIT_FAULT;
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    vg_cli cli = {0};
    vg_exit status = run(&cli, take_leading_options(&cli, argv + 1));
    g_free(cli.site);
    return (int)status;
}
