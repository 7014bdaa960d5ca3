/* Keeps one client from crowding the others out. Private to this folder; the server's lock guards it. */
#pragma once

#include "common/pki/identity.h"

/* What one holder of certificates has in use. */
typedef struct vg_quota vg_quota;

/* Maps holders to their quotas. Only the site's own certificates get this far, so it stays small. */
GHashTable *vg_quotas_new(void);

/* Counts a call, or refuses it. *quota is NULL for an administrator or a service, which have no limit. */
VG_MUST_USE vg_status vg_quota_take(GHashTable *quotas, const vg_identity *caller, vg_quota **quota);

/* The call has ended. NULL is fine. */
void vg_quota_return(vg_quota *quota);
