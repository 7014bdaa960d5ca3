/* A cluster's database cannot start without its Secrets, and a site's certificates come from its store. The
 * seed breaks that circle: the site is founded here, and its first backup travels to the cluster as one more
 * Secret.
 */
#pragma once

#include "cli/site/folder.h"

/* The seed's file, beside the configuration. It lives in the configuration's arena. */
const char *vg_seed_path(const vg_config *config);

/* Founds a site in a scratch store, and leaves its certificates and its seed in the folder. `liveness` is
 * "off" or NULL. */
VG_MUST_USE vg_status vg_seed_make(const vg_config *config, const char *liveness);

/* Loads the seed if the store has never held the site. Any number of coordinators may call it at once. */
VG_MUST_USE vg_status vg_seed_plant(const vg_config *config, bool *planted);
