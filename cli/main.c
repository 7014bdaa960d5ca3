/* Finds the command that the arguments name, and runs it. */
#include "cli/shell/process.h"
#include "cli/shell/usage.h"

#include <stdio.h>
#include <string.h>

#define VG_COMMAND_GROUP(name) extern const vg_command vg_commands_##name[];
#include "command_groups.inc"
#undef VG_COMMAND_GROUP

static const vg_command *const groups[] = {
#define VG_COMMAND_GROUP(name) vg_commands_##name,
#include "command_groups.inc"
    NULL};

static const vg_command *find_command(const char *name) {
    for (const vg_command *const *group = groups; *group; group++)
        for (const vg_command *command = *group; command->name; command++)
            if (!strcmp(command->name, name))
                return command;
    return NULL;
}

/* Takes the options that may stand before the command's name. */
static char **take_leading_options(vg_cli *cli, char **words) {
    for (; *words; words++) {
        if (!strcmp(*words, "--json")) {
            cli->json = true;
        } else if (g_str_has_prefix(*words, "--site=") || (!strcmp(*words, "--site") && words[1])) {
            char *joined = strchr(*words, '=');
            cli->site = joined ? joined + 1 : *++words;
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
        return vg_usage_show(groups, words);
    g_autofree char *two_words = g_strjoin(" ", words[0], words[1], NULL);
    cli->command = words[1] ? find_command(two_words) : NULL;
    cli->words = words + (cli->command ? 2 : 1);
    if (!cli->command && !(cli->command = find_command(words[0])))
        return vg_usage_show(groups, words);
    cli->count = (int)g_strv_length(cli->words);

    vg_status status = vg_process_start();
    if (status.code == VG_OK)
        status = cli->command->run(cli);
    if (status.code == VG_OK && ferror(stdout))
        status = vg_fail(VG_FAILED_PRECONDITION,
                         "cannot write the result: check that stdout has room and a reader");
    if (status.code == VG_OK)
        return cli->exit;
    fprintf(stderr, "veingate: %s\n", status.message);
    if (cli->json)
        vg_cli_print(cli, json_pack("{ss ss}", "error", status.message, "code", vg_code_name(status.code)),
                     "%s", "");
    return VG_EXIT_FAULT;
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    vg_cli cli = {.arena = arena};
    return (int)run(&cli, take_leading_options(&cli, argv + 1));
}
