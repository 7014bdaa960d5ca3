/* The HTML report of `eval match`. It shows pictures of palms, so it is as sensitive as the set. */
#pragma once

#include "cli/match_eval/figures.h"

VG_MUST_USE vg_status vg_match_report_write(const vg_match_trials *trials, const GArray *figures,
                                            const char *set_name, const char *model_id, const char *path);
