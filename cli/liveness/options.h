/* The options of every command that may train a liveness model: train, eval and bench. */
#pragma once

#include "cli/liveness/trainer.h"
#include "cli/shell/command.h"
#include "common/model/model.h"

/* Parses the command's own options, those of training, and one folder. The sensor and the attacks are left to
 * the command, since they mean different things to each. */
VG_MUST_USE vg_status vg_liveness_parse(vg_cli *cli, const GOptionEntry *own, vg_liveness_options *options);

/* The model in the file `path` or, if that is NULL, one trained on `folder`. The caller unrefs it. */
VG_MUST_USE vg_status vg_liveness_model(const char *path, const char *folder,
                                        const vg_liveness_options *options, vg_model **model);
