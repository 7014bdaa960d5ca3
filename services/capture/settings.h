/* Reading a device's settings, which map text to text. Each failure names the setting. */
#pragma once

#include "common/base/status.h"

const char *vg_setting(GHashTable *settings, const char *key, const char *otherwise);

/* These leave *value as it is if the setting is absent. */
VG_MUST_USE vg_status vg_setting_real(GHashTable *settings, const char *key, double least, double most,
                                      double *value);
VG_MUST_USE vg_status vg_setting_whole(GHashTable *settings, const char *key, int least, int most,
                                       int *value);
VG_MUST_USE vg_status vg_setting_flag(GHashTable *settings, const char *key, bool *value);

VG_MUST_USE vg_status vg_parse_whole(const char *key, const char *text, guint64 least, guint64 most,
                                     guint64 *number);
