#include "common/rpc/quota.h"
#include "tests/support/check.h"

/* Makes calls one after another until one is refused, or `most` have been made. */
static int calls_until_refused(GHashTable *quotas, vg_identity caller, int most) {
    int calls = 0;
    for (vg_quota *quota; calls < most && vg_quota_take(quotas, &caller, &quota).code == VG_OK; calls++)
        vg_quota_return(quota);
    return calls;
}

TEST(a_burst_is_cut_off_for_its_holder_alone) {
    enum {
        FLOOD = 1000000
    };
    g_autoptr(GHashTable) quotas = vg_quotas_new();
    assert_in_range(calls_until_refused(quotas, (vg_identity){VG_ROLE_DOOR, "lobby"}, FLOOD), 1000,
                    FLOOD - 1);
    assert_int_equal(calls_until_refused(quotas, (vg_identity){VG_ROLE_DOOR, "yard"}, 1000), 1000);
    assert_int_equal(calls_until_refused(quotas, (vg_identity){VG_ROLE_ADMINISTRATOR, "lobby"}, 5000), 5000);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_burst_is_cut_off_for_its_holder_alone)};
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
