#include "cli/shell/usage.h"

#include <stdio.h>
#include <string.h>

/* By each command's first word. Any that is not named here comes last. */
static const struct {
    const char *heading, *families;
} TOPICS[] = {
    {"Try it, with no site", " demo compare inspect simulate "},
    {"Run a site", " init up serve doctor status cameras kubernetes "},
    {"Enrol and decide", " enrol verify identify check "},
    {"People, doors and the log", " subject palm erase lockout door sensor events log "},
    {"Train, measure and test", " train eval spoof record replay bench "},
    {"Maintain a site", NULL},
};

static size_t topic_of(const vg_command *command) {
    g_autofree char *family = g_strdup_printf(" %.*s ", (int)strcspn(command->name, " "), command->name);
    size_t topic = 0;
    while (TOPICS[topic].families && !strstr(TOPICS[topic].families, family))
        topic++;
    return topic;
}

static void list_command(GString *text, const vg_command *command) {
    g_string_append_printf(text, "  %-20s %.*s\n", command->name, (int)strcspn(command->summary, "\n"),
                           command->summary);
}

static void list_by_topic(GString *text, const GPtrArray *commands) {
    for (size_t topic = 0; topic < G_N_ELEMENTS(TOPICS); topic++) {
        g_string_append_printf(text, "%s%s:\n", topic ? "\n" : "", TOPICS[topic].heading);
        for (guint i = 0; i < commands->len; i++)
            if (topic_of(commands->pdata[i]) == topic)
                list_command(text, commands->pdata[i]);
    }
}

/* Whether one word becomes the other by this many slips of a letter, or fewer. */
static bool is_near(const char *typed, const char *meant, int slips) {
    for (; *typed && g_ascii_tolower(*typed) == *meant; typed++)
        meant++;
    if (!*typed || !*meant)
        return strlen(typed) + strlen(meant) <= (size_t)slips;
    bool swapped = typed[0] == meant[1] && typed[1] == meant[0];
    return slips && (is_near(typed + 1, meant, slips - 1) || is_near(typed, meant + 1, slips - 1) ||
                     is_near(typed + 1 + swapped, meant + 1 + swapped, slips - 1));
}

static bool resembles(const char *typed, const vg_command *command) {
    g_auto(GStrv) words = g_strsplit(command->name, " ", 2);
    int slips = strlen(typed) > 6 ? 2 : 1;
    return is_near(typed, words[0], slips) || (words[1] && is_near(typed, words[1], slips));
}

static bool asks_for_help(const char *word) {
    return word && (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"));
}

static void suggest(const GPtrArray *commands, const char *typed) {
    g_autoptr(GString) likely = g_string_new(NULL);
    for (guint i = 0; i < commands->len; i++)
        if (resembles(typed, commands->pdata[i]))
            list_command(likely, commands->pdata[i]);
    fprintf(stderr, "veingate: there is no command \"%s\"; `veingate --help` lists them.%s\n%s", typed,
            likely->len ? " Did you mean:" : "", likely->str);
}

vg_exit vg_usage_show(const vg_command *const *groups, char **words) {
    g_autoptr(GPtrArray) commands = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *family = g_strconcat(words[0] ? words[0] : "", " ", NULL);
    for (; *groups; groups++)
        for (const vg_command *command = *groups; command->name; command++) {
            g_ptr_array_add(commands, (void *)command);
            if (g_str_has_prefix(command->name, family))
                list_command(text, command);
        }
    bool known_family = text->len, wanted = asks_for_help(words[known_family]);
    if (words[0] && !known_family && !wanted) {
        suggest(commands, words[0]);
        return VG_EXIT_FAULT;
    }
    if (!known_family)
        list_by_topic(text, commands);
    fprintf(wanted ? stdout : stderr, "usage: veingate [--site DIR] COMMAND [--json] [--help]\n\n%s",
            text->str);
    return wanted ? VG_EXIT_DONE : VG_EXIT_FAULT;
}
