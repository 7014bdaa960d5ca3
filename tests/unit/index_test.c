#include "common/base/random.h"
#include "services/matcher/index.h"
#include "tests/support/check.h"

typedef struct {
    int8_t values[VG_VECTOR_BYTES];
} vector;

static vector vector_for(uint64_t seed) {
    vg_random random = vg_random_seeded(seed, 0);
    vector made;
    for (int i = 0; i < VG_VECTOR_BYTES; i++)
        made.values[i] = (int8_t)((int)vg_random_below(&random, 201) - 100);
    return made;
}

/* A query of one pose, which is how the paper preset makes them. */
static vg_scan_query query_for(uint64_t seed) {
    vg_features features = {.preset = VG_MATCH_PAPER};
    *(vector *)features.vector = vector_for(seed);
    vg_scan_query query;
    vg_scan_query_fill(NULL, &features, &query);
    return query;
}

static void put(vg_index *index, uint64_t palm, uint64_t seed) {
    vector made = vector_for(seed);
    vg_index_put(index, palm, 0, made.values, 1);
}

static uint64_t closest(const vg_index *index, uint64_t seed) {
    vg_scan_query query = query_for(seed);
    uint64_t palm = UINT64_MAX;
    vg_index_shortlist(index, &query, NULL, &palm, 1);
    return palm;
}

static int32_t closeness(const vg_scan_query *query, uint64_t seed) {
    int8_t row[VG_VECTOR_BYTES];
    vector made = vector_for(seed);
    vg_scan_row(made.values, 1, row);
    return vg_scan_best(query, row, 1);
}

TEST(any_changes_leave_the_order_that_brute_force_gives) {
    enum {
        PALMS = 60
    };
    g_autoptr(vg_index) index = vg_index_new();
    uint64_t seeds[PALMS] = {0}; /* 0 for absent */
    vg_random random = vg_random_seeded(1, 0);
    for (uint64_t change = 1; change <= 400; change++) {
        uint32_t palm = vg_random_below(&random, PALMS);
        seeds[palm] = vg_random_below(&random, 3) ? change : 0;
        if (seeds[palm])
            put(index, palm, change);
        else
            vg_index_remove(index, palm);

        size_t present = 0;
        for (int i = 0; i < PALMS; i++)
            present += seeds[i] != 0;
        vg_scan_query query = query_for(change / 2);
        uint64_t all[PALMS], few[5];
        assert_int_equal(vg_index_size(index), present);
        assert_int_equal(vg_index_shortlist(index, &query, NULL, all, PALMS), present);
        assert_int_equal(vg_index_shortlist(index, &query, NULL, few, 5), MIN(present, 5));
        assert_memory_equal(all, few, MIN(present, 5) * sizeof *few);
        for (size_t i = 0; i < present; i++) {
            assert_true(seeds[all[i]]);
            assert_true(!i || closeness(&query, seeds[all[i - 1]]) >= closeness(&query, seeds[all[i]]));
        }
    }
}

TEST(a_palm_is_found_by_a_template_unlike_its_others) {
    g_autoptr(vg_index) index = vg_index_new();
    for (uint64_t palm = 0; palm < 200; palm++)
        put(index, palm, palm);
    vector templates[8];
    for (int i = 0; i < 8; i++)
        templates[i] = vector_for(i ? 1000 : 1001);
    vg_index_put(index, 777, 0, (const int8_t *)templates, 8);
    assert_int_equal(closest(index, 1001), 777);
}

TEST(a_large_gallery_is_narrowed_without_losing_the_palm) {
    enum {
        PALMS = 20000
    };
    g_autoptr(vg_index) index = vg_index_new();
    for (uint64_t palm = 0; palm < PALMS; palm++)
        put(index, palm, palm);
    vg_index_remove(index, 5);
    const uint64_t sought[] = {0, 4095, 4096, PALMS - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(sought); i++)
        assert_int_equal(closest(index, sought[i]), sought[i]);
    assert_int_not_equal(closest(index, 5), 5);
}

TEST(a_few_cohorts_are_searched_as_if_they_were_alone) {
    enum {
        PALMS = 20000,
        COHORTS = 500,
        LISTED = 16
    };
    const bool searched[COHORTS] = {[3] = true, [499] = true};
    g_autoptr(vg_index) everyone = vg_index_new(), alone = vg_index_new();
    for (uint64_t palm = 0; palm < PALMS; palm++) {
        vector made = vector_for(palm);
        vg_index_put(everyone, palm, palm % COHORTS, made.values, 1);
        if (searched[palm % COHORTS])
            put(alone, palm, palm);
    }
    vg_index_remove(everyone, 0); /* the last palm, which is searched, takes its place */
    for (uint64_t seed = PALMS - 3; seed < PALMS + 3; seed++) {
        vg_scan_query query = query_for(seed);
        uint64_t found[LISTED], expected[LISTED];
        assert_int_equal(vg_index_shortlist(everyone, &query, searched, found, LISTED), LISTED);
        assert_int_equal(vg_index_shortlist(alone, &query, NULL, expected, LISTED), LISTED);
        assert_memory_equal(found, expected, sizeof found);
    }
}

TEST(an_empty_gallery_or_list_gives_nobody) {
    g_autoptr(vg_index) index = vg_index_new();
    vg_index_remove(index, 1);
    assert_true(closest(index, 1) == UINT64_MAX);
    put(index, 1, 1);
    vg_scan_query query = query_for(1);
    assert_int_equal(vg_index_shortlist(index, &query, NULL, NULL, 0), 0);
    assert_int_equal(vg_shortlist_size(0), 0);
    assert_int_equal(vg_shortlist_size(3), 3);
    assert_in_range(vg_shortlist_size(1000000), 17, 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_changes_leave_the_order_that_brute_force_gives),
        cmocka_unit_test(a_palm_is_found_by_a_template_unlike_its_others),
        cmocka_unit_test(a_large_gallery_is_narrowed_without_losing_the_palm),
        cmocka_unit_test(a_few_cohorts_are_searched_as_if_they_were_alone),
        cmocka_unit_test(an_empty_gallery_or_list_gives_nobody),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
