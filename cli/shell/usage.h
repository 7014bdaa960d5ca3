/* The answer to a command line that names no command. */
#pragma once

#include "cli/shell/command.h"

/* Lists all commands or one family, or says which was probably meant. `groups` ends in NULL. */
vg_exit vg_usage_show(const vg_command *const *groups, char **words);
