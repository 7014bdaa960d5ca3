/* The certificates that the site has issued. */
#pragma once

#include "common/pki/identity.h"
#include "services/coordinator/state/work.h"

enum {
    VG_CLIENT_DAYS = 365,
    VG_MOST_DAYS = 3650
};

/* Fails unless the store knows the certificate and it is not revoked. Gives its lineage. */
VG_MUST_USE vg_status vg_certificate_admit(vg_work *work, const vg_identity *caller, int64_t *lineage);

/* Issues what the request describes, with its event. `lineage` is that of a certificate being renewed, or 0.
 */
VG_MUST_USE vg_status vg_certificate_issue(vg_work *work, const PbIssueCertificateRequest *wanted,
                                           int64_t lineage, PbCredentials **credentials);

/* VG_NOT_FOUND for a serial that the site did not issue. */
VG_MUST_USE vg_status vg_certificate_find(vg_work *work, int64_t serial, PbCertificate **certificate,
                                          int64_t *lineage);
VG_MUST_USE vg_status vg_certificates_after(vg_work *work, int64_t after, size_t most,
                                            PbListCertificatesResponse *page);

/* This must outlast a restore, so it goes through the journal, which calls this. */
VG_MUST_USE vg_status vg_certificates_revoke(vg_work *work, int64_t lineage);
