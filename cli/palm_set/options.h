/* The options that the matching commands share. */
#pragma once

#include "common/base/status.h"

GOptionEntry vg_option_roi(gboolean *ready_cut);
GOptionEntry vg_option_pattern(char **pattern);
GOptionEntry vg_option_model(char **path);
GOptionEntry vg_option_method(char **name);
GOptionEntry vg_option_fmr(double *rate);

VG_MUST_USE vg_status vg_option_check_rate(const char *option, double rate);
