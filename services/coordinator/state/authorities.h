/* The site's certificate authorities: one, or two during a roll. */
#pragma once

#include "common/pki/authority.h"
#include "services/coordinator/state/work.h"

/* Where a roll stands. Serials are 0 for an authority that there is not. */
typedef struct {
    int64_t issuing, other;
    PbRollStep next_step;
    char *trusted_pem;
    vg_pem_pair issuer;
} vg_authorities;

VG_MUST_USE vg_status vg_authorities_read(vg_work *work, vg_authorities *authorities);
VG_MUST_USE vg_status vg_authority_add(vg_work *work, bool issuing);
VG_MUST_USE vg_status vg_authority_switch(vg_work *work, int64_t serial);

/* Holders with a certificate in force from this authority, and none from another; as "role/name". */
VG_MUST_USE vg_status vg_authority_dependants(vg_work *work, int64_t serial, bool services_too,
                                              PbRollAuthorityResponse *into);

/* This must outlast a restore, so it goes through the journal, which calls this. */
VG_MUST_USE vg_status vg_authority_retire(vg_work *work, int64_t serial);
