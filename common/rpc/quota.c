#include "common/rpc/quota.h"

enum {
    MOST_AT_ONCE = 24,
    CALLS_A_SECOND = 1000
};

struct vg_quota {
    int under_way;
    gint64 paid_until; /* each call moves it on by its share of a second; it may run a second ahead */
};

GHashTable *vg_quotas_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

vg_status vg_quota_take(GHashTable *quotas, const vg_identity *caller, vg_quota **taken) {
    *taken = NULL;
    if (caller->role == VG_ROLE_ADMINISTRATOR || caller->role == VG_ROLE_SERVICE)
        return vg_ok();
    /* By name, since a holder can renew itself any number of certificates. */
    g_autofree char *holder = g_strconcat(vg_role_name(caller->role), "/", caller->name, NULL);
    vg_quota *quota = g_hash_table_lookup(quotas, holder);
    if (!quota)
        g_hash_table_insert(quotas, g_steal_pointer(&holder), quota = g_new0(vg_quota, 1));
    gint64 now = g_get_monotonic_time();
    if (quota->under_way >= MOST_AT_ONCE)
        return vg_fail(VG_RESOURCE_EXHAUSTED,
                       "this client has its limit of %d calls and streams under way: wait for one to end",
                       MOST_AT_ONCE);
    if (quota->paid_until > now + G_USEC_PER_SEC)
        return vg_fail(VG_RESOURCE_EXHAUSTED, "this client is past its limit of %d calls a second: slow down",
                       CALLS_A_SECOND);
    quota->paid_until = MAX(quota->paid_until, now) + G_USEC_PER_SEC / CALLS_A_SECOND;
    quota->under_way++;
    *taken = quota;
    return vg_ok();
}

void vg_quota_return(vg_quota *quota) {
    if (quota)
        quota->under_way--;
}
