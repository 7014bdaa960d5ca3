/* What every command shares: option parsing, exit statuses, and results on stdout. */
#pragma once

#include "cli/shell/progress.h"
#include "cli/shell/wording.h"

#include <jansson.h>

typedef enum {
    VG_EXIT_DONE = 0,
    VG_EXIT_REJECTED = 1,
    VG_EXIT_FAULT = 2,
    VG_EXIT_RETRY = 3,
} vg_exit;

typedef struct vg_cli vg_cli;

/* commands/NAME.c defines `const vg_command vg_commands_NAME[]`, ending in {0}. */
typedef struct {
    const char *name;      /* one or two words: "train liveness" */
    const char *arguments; /* for the usage line: "DIR --out MODEL" */
    const char *summary;
    vg_status (*run)(vg_cli *cli); /* a failure is printed for it, and exits with VG_EXIT_FAULT */
} vg_command;

struct vg_cli {
    const vg_command *command;
    vg_arena *arena; /* lasts as long as the command */
    char **words;    /* the command line after the command's name; vg_cli_parse leaves only the arguments */
    int count;
    gboolean json;
    char *site;
    bool needs_site; /* for the usage line */
    vg_exit exit;    /* set by a command whose answer is a rejection or a retry */
};

/* Takes `options` (or NULL), --json, --site and --help out of cli->words, and checks how many arguments are
 * left. The arena owns what text options receive; those must start as NULL. */
VG_MUST_USE vg_status vg_cli_parse(vg_cli *cli, const GOptionEntry *options, int fewest, int most);

/* A wrong-usage failure that ends with the command's usage line. */
vg_status vg_cli_misuse(const vg_cli *cli, const char *problem);

/* Prints one result: `result` on one line under --json, otherwise the text and a newline. Takes `result`. */
void vg_cli_print(const vg_cli *cli, json_t *result, const char *format, ...) G_GNUC_PRINTF(3, 4);
