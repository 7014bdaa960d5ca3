/* The options of every command that may train a liveness model: train, eval and bench. */
#pragma once

#include "cli/shell/command.h"
#include "common/model/model.h"

/* As in vg_liveness_options, but owning its strings. Declare it as `g_auto(vg_liveness_flags) flags = {0};`.
 */
typedef struct {
    char *preset, *network, *modality, *sensor, *attacks;
    double bpcer_pct;
    gboolean simulate, any_size;
    gint64 seed;
} vg_liveness_flags;

void vg_liveness_flags_clear(vg_liveness_flags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_liveness_flags, vg_liveness_flags_clear)

/* Parses the command's own options, those of training, and one folder. The sensor and the attacks are left to
 * the command, since they mean different things to each. */
VG_MUST_USE vg_status vg_liveness_parse(vg_cli *cli, const GOptionEntry *own, vg_liveness_flags *flags);

/* The model in the file `path` or, if that is NULL, one trained on `folder`. The caller unrefs it. */
VG_MUST_USE vg_status vg_liveness_model(const char *path, const char *folder, const vg_liveness_flags *flags,
                                        vg_model **model);
