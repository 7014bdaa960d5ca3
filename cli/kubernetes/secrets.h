/* The Secrets that the manifests in k8s/ mount: one for each workload, holding what that one may know. */
#pragma once

#include "common/config/config.h"

#include <jansson.h>

/* The Services of the trial overlay. A site that names them gets Secrets for these servers too. */
#define VG_TRIAL_POSTGRESQL "veingate-postgresql"
#define VG_TRIAL_REDIS "veingate-redis:6379"

/* Where the folder keeps a camera's certificate. The path lives in the configuration's arena. */
const char *vg_camera_identity(const vg_config *config, const char *camera);

/* The names of the cameras that have one, ending in NULL, in the configuration's arena. */
VG_MUST_USE vg_status vg_cameras_list(const vg_config *config, char ***cameras);

/* Refuses stores that pods cannot share, and a matcher that would hold the coordinator's login. */
VG_MUST_USE vg_status vg_cluster_stores_check(const vg_config *config);

/* Appends the Secrets to a JSON array. */
VG_MUST_USE vg_status vg_secrets_collect(const vg_config *config, json_t *secrets);
