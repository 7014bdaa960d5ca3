#include "common/base/random.h"
#include "services/matcher/index.h"
#include "services/matcher/sieve.h"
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

/* One to six templates that are all unlike, and so need several rows. */
static void put_several(vg_index *index, uint64_t palm, uint64_t seed) {
    vector templates[6];
    size_t count = 1 + seed % G_N_ELEMENTS(templates);
    for (size_t i = 0; i < count; i++)
        templates[i] = vector_for(seed + 1000 * i);
    vg_index_put(index, palm, 0, (const int8_t *)templates, count);
}

TEST(any_changes_leave_what_a_new_index_would_hold) {
    enum {
        PALMS = 30
    };
    g_autoptr(vg_index) index = vg_index_new();
    uint64_t seeds[PALMS] = {0}; /* 0 for absent */
    vg_random random = vg_random_seeded(1, 0);
    for (uint64_t change = 1; change <= 400; change++) {
        uint32_t palm = vg_random_below(&random, PALMS);
        seeds[palm] = vg_random_below(&random, 3) ? change : 0;
        if (seeds[palm])
            put_several(index, palm, change);
        else
            vg_index_remove(index, palm);
        if (change % 20)
            continue;

        g_autoptr(vg_index) fresh = vg_index_new();
        size_t present = 0;
        for (int i = 0; i < PALMS; i++)
            if (seeds[i]) {
                put_several(fresh, i, seeds[i]);
                assert_int_equal(closest(index, seeds[i]), i);
                present++;
            }
        vg_scan_query query = query_for(change / 2);
        uint64_t all[PALMS], expected[PALMS], few[5];
        assert_int_equal(vg_index_size(index), present);
        assert_int_equal(vg_index_shortlist(index, &query, NULL, all, PALMS), present);
        assert_int_equal(vg_index_shortlist(fresh, &query, NULL, expected, PALMS), present);
        assert_int_equal(vg_index_shortlist(index, &query, NULL, few, 5), MIN(present, 5));
        assert_memory_equal(all, expected, present * sizeof *all);
        assert_memory_equal(all, few, MIN(present, 5) * sizeof *few);
    }
}

enum {
    CROWD = 21000,
    COHORTS = 500,
    LISTED = 16
};

/* Palm n has the vector of seed n, and is in cohort n % COHORTS. Palm 5 has gone, and the last has its place.
 */
static vg_index *crowd;

static int gather_crowd(void **state) {
    crowd = vg_index_new();
    for (uint64_t palm = 0; palm < CROWD; palm++) {
        vector made = vector_for(palm);
        vg_index_put(crowd, palm, palm % COHORTS, made.values, 1);
    }
    vg_index_remove(crowd, 5);
    return vg_test_start(state);
}

static int disperse_crowd(G_GNUC_UNUSED void **state) {
    vg_index_free(crowd);
    return 0;
}

/* Strangers in every pose but one, which has a cosine of about 0.6 with the palm. */
static vg_scan_query faint_query_for(uint64_t palm) {
    vg_scan_query query = {.count = VG_SCAN_MAX_POSES}, own = query_for(palm);
    for (size_t pose = 0; pose < query.count; pose++) {
        vg_scan_query other = query_for(CROWD + pose);
        for (int i = 0; i < VG_VECTOR_BYTES; i++)
            query.poses[pose][i] = (int16_t)(pose == palm % VG_SCAN_LIKELY_POSES
                                                 ? 0.6 * own.poses[0][i] + 0.8 * other.poses[0][i]
                                                 : other.poses[0][i]);
    }
    return query;
}

TEST(a_large_gallery_is_narrowed_without_losing_the_palm) {
    const uint64_t sought[] = {0, 255, 256, 10239, 10240, 15074, CROWD - 2, CROWD - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(sought); i++) {
        vg_scan_query query = faint_query_for(sought[i]);
        uint64_t found;
        assert_int_equal(vg_index_shortlist(crowd, &query, NULL, &found, 1), 1);
        assert_int_equal(found, sought[i]);
    }
    assert_int_not_equal(closest(crowd, 5), 5);
}

TEST(a_palm_is_found_by_a_template_unlike_its_others) {
    vector templates[16];
    for (int i = 0; i < 16; i++)
        templates[i] = vector_for(i == 7 ? CROWD + 1 : CROWD);
    vg_index_put(crowd, CROWD, 0, (const int8_t *)templates, 16);
    assert_int_equal(closest(crowd, CROWD + 1), CROWD);
    vg_index_remove(crowd, CROWD);
    assert_int_not_equal(closest(crowd, CROWD + 1), CROWD);
}

TEST(a_few_cohorts_are_searched_as_if_they_were_alone) {
    const bool searched[COHORTS] = {[3] = true, [(CROWD - 1) % COHORTS] = true};
    g_autoptr(vg_index) alone = vg_index_new();
    for (uint64_t palm = 0; palm < CROWD; palm++)
        if (searched[palm % COHORTS])
            put(alone, palm, palm);
    for (uint64_t seed = CROWD - 3; seed < CROWD + 3; seed++) {
        vg_scan_query query = query_for(seed);
        uint64_t found[LISTED], expected[LISTED];
        assert_int_equal(vg_index_shortlist(crowd, &query, searched, found, LISTED), LISTED);
        assert_int_equal(vg_index_shortlist(alone, &query, NULL, expected, LISTED), LISTED);
        assert_memory_equal(found, expected, sizeof found);
    }
}

TEST(the_sieve_passes_nobody_from_other_cohorts) {
    bool searched[COHORTS];
    for (int cohort = 0; cohort < COHORTS; cohort++)
        searched[cohort] = cohort % 2;
    for (uint64_t palm = 12000; palm < 12002; palm++) {
        vg_scan_query query = faint_query_for(palm);
        uint64_t found[LISTED];
        assert_int_equal(vg_index_shortlist(crowd, &query, searched, found, LISTED), LISTED);
        assert_int_equal(found[0] == palm, palm % 2);
        for (int i = 0; i < LISTED; i++)
            assert_true(found[i] % 2);
    }
}

TEST(the_sieve_counts_votes_exactly) {
    static vg_sieve_block block;
    for (size_t place = 0; place < VG_SIEVE_ROWS; place++) {
        vector made = vector_for(place);
        vg_sieve_set(&block, place, made.values);
    }
    vg_scan_query poses = query_for(7);
    vg_sieve_query query;
    vg_sieve_query_fill(&poses, &query);
    const vg_sieve_bits everyone = ~(vg_sieve_bits){0};
    for (int lead = 0; lead <= VG_SIEVE_PICKS; lead++) {
        vg_sieve_hit hits[VG_SIEVE_ROWS];
        size_t count = vg_sieve(&query, &block, &block, &everyone, lead, 0, hits), expected = 0;
        for (size_t place = 0; place < VG_SIEVE_ROWS; place++) {
            int votes[2] = {0};
            for (int side = 0; side < 2; side++)
                for (int i = 0; i < VG_SIEVE_PICKS; i++)
                    votes[side] += (int)(block.signs[query.picks[0][side][i] / sizeof everyone][place / 64] >>
                                             place % 64 &
                                         1);
            if (votes[1] - votes[0] >= lead)
                assert_int_equal(hits[expected++].place, place);
        }
        assert_int_equal(count, expected);
        assert_true(count > 0 || lead > 28);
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
        cmocka_unit_test(any_changes_leave_what_a_new_index_would_hold),
        cmocka_unit_test(a_palm_is_found_by_a_template_unlike_its_others),
        cmocka_unit_test(a_large_gallery_is_narrowed_without_losing_the_palm),
        cmocka_unit_test(a_few_cohorts_are_searched_as_if_they_were_alone),
        cmocka_unit_test(the_sieve_passes_nobody_from_other_cohorts),
        cmocka_unit_test(the_sieve_counts_votes_exactly),
        cmocka_unit_test(an_empty_gallery_or_list_gives_nobody),
    };
    return cmocka_run_group_tests(tests, gather_crowd, disperse_crowd);
}
