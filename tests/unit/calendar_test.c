#include "services/coordinator/state/calendar.h"
#include "tests/support/check.h"

static bool covers(char *window, const char *zone, const char *time) {
    g_autoptr(GDateTime) when = g_date_time_new_from_iso8601(time, NULL);
    bool covered = false;
    assert_ok(vg_schedule_covers(&window, 1, zone, g_date_time_to_unix(when) * G_USEC_PER_SEC, &covered));
    return covered;
}

/* 2027-01-04 is a Monday. */
TEST(a_window_includes_its_start_and_not_its_end) {
    assert_false(covers("mon-fri 08:00-18:00", "UTC", "2027-01-04T07:59:59Z"));
    assert_true(covers("mon-fri 08:00-18:00", "UTC", "2027-01-04T08:00:00Z"));
    assert_true(covers("Monday - Friday 8:00 - 18:00", "UTC", "2027-01-08T17:59:59Z"));
    assert_false(covers("mon-fri 08:00-18:00", "UTC", "2027-01-08T18:00:00Z"));
    assert_false(covers("mon-fri 08:00-18:00", "UTC", "2027-01-09T12:00:00Z"));
    assert_true(covers("mon 00:00-24:00", "UTC", "2027-01-04T23:59:59Z"));
}

TEST(nights_and_ranges_wrap_round_the_week) {
    assert_true(covers("sun 22:00-06:00", "UTC", "2027-01-04T05:59:00Z"));
    assert_false(covers("sun 22:00-06:00", "UTC", "2027-01-03T05:59:00Z"));
    assert_false(covers("sun 22:00-06:00", "UTC", "2027-01-04T22:30:00Z"));
    assert_true(covers("sat-mon,wed 10:00-11:00", "UTC", "2027-01-03T10:30:00Z"));
    assert_false(covers("sat-mon,wed 10:00-11:00", "UTC", "2027-01-05T10:30:00Z"));
}

TEST(hours_follow_the_wall_clock_through_summer_time) {
    assert_false(covers("mon 08:00-09:00", "Europe/Berlin", "2027-03-22T06:30:00Z"));
    assert_true(covers("mon 08:00-09:00", "Europe/Berlin", "2027-03-29T06:30:00Z"));
    assert_true(covers("mon 08:00-09:00", "Pacific/Auckland", "2027-01-03T19:30:00Z"));
}

TEST(what_could_be_misread_is_refused) {
    char *windows[] = {"",
                       "mon",
                       "08:00-18:00",
                       "mo 08:00-18:00",
                       "mon 08:00-08:00",
                       "mon 08:60-10:00",
                       "mon 08:00-24:01",
                       "mon 8-18",
                       "mon, 08:00-18:00",
                       "mon 08:00-06:00 pm"};
    bool covered;
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++)
        assert_fails(vg_schedule_covers(&windows[i], 1, "UTC", 0, &covered), VG_INVALID_ARGUMENT,
                     "schedule window");
    const char *zones[] = {"UTC+2", "Berlin", "Europe", "/etc/localtime", "Europe/../UTC", "+02:00"};
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++)
        assert_fails(vg_schedule_covers(NULL, 0, zones[i], 0, &covered), VG_INVALID_ARGUMENT,
                     "not a time zone");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_includes_its_start_and_not_its_end),
        cmocka_unit_test(nights_and_ranges_wrap_round_the_week),
        cmocka_unit_test(hours_follow_the_wall_clock_through_summer_time),
        cmocka_unit_test(what_could_be_misread_is_refused),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
