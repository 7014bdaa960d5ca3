/* A site that lives in a temporary folder for one command: the demonstration, or a benchmark. */
#pragma once

#include "cli/site/client.h"
#include "cli/site/folder.h"
#include "cli/site/supervisor.h"

/* Declare it as `g_auto(vg_sandbox) sandbox = {0};`: the services stop and the folder goes with it. */
typedef struct {
    char *folder;
    vg_supervisor services;
    vg_client client;
} vg_sandbox;

void vg_sandbox_clear(vg_sandbox *sandbox);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_sandbox, vg_sandbox_clear)

/* Makes the folder. From here on Ctrl-C is held back until vg_check_interruption, so that it is cleaned up.
 */
VG_MUST_USE vg_status vg_sandbox_create(vg_sandbox *sandbox);

/* Makes the site and readies the client, but starts nothing. `liveness` is as for vg_folder_init. */
VG_MUST_USE vg_status vg_sandbox_found(vg_sandbox *sandbox, vg_cli *cli, vg_folder_options options,
                                       const char *liveness);

/* Trains a liveness model on a folder of live captures, makes the site with it, and starts the services. */
VG_MUST_USE vg_status vg_sandbox_start(vg_sandbox *sandbox, vg_cli *cli, const char *live_captures,
                                       const char *preset, const char *more_config);
