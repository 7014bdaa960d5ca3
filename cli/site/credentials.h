/* The certificate files of a site's folder, or a client's. */
#pragma once

#include "services/coordinator/state/work.h"

/* Writes the certificate and its key as one file, so that they are replaced together. `authorities` may be
 * NULL. */
VG_MUST_USE vg_status vg_credentials_write(const PbCredentials *credentials, const char *identity,
                                           const char *authorities);

/* What the certificate of one of the folder's own services must say. */
PbIssueCertificateRequest *vg_service_certificate(vg_arena *arena, const vg_config *config,
                                                  vg_service_id service);

/* The folder's own certificates: one for each service, then the administrator's. */
typedef struct {
    PbCredentials *of[VG_SERVICE_COUNT + 1];
} vg_own_credentials;

VG_MUST_USE vg_status vg_own_credentials_issue(vg_work *work, vg_own_credentials *own);
VG_MUST_USE vg_status vg_own_credentials_write(const vg_config *config, const vg_own_credentials *own);
