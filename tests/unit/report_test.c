#include "cli/report/interval.h"
#include "cli/report/plot.h"
#include "common/base/file.h"
#include "tests/support/check.h"

#include <math.h>
#include <string.h>

TEST(wilsons_interval_has_its_known_ends) {
    assert_float_equal(vg_wilson_interval(0, 100).high, 0.0370, 1e-4);
    assert_float_equal(vg_wilson_interval(10, 100).low, 0.0552, 1e-4);
    assert_float_equal(vg_wilson_interval(10, 100).high, 0.1744, 1e-4);
}

TEST(errors_within_one_group_widen_the_interval) {
    vg_tally spread[10], together[10];
    for (int i = 0; i < 10; i++) {
        spread[i] = (vg_tally){1, 10};
        together[i] = (vg_tally){i ? 0 : 10, 10};
    }
    assert_float_equal(vg_tally_interval(spread, 10).high, 0.1744, 1e-4);
    assert_float_equal(vg_tally_interval(together, 10).low, 0, 1e-6);
    assert_float_equal(vg_tally_interval(together, 10).high, 0.3, 1e-6);
    assert_float_equal(vg_tally_interval(NULL, 0).high, 1, 1e-6);
}

TEST(a_threshold_never_passes_more_than_its_rate_even_among_ties) {
    vg_scores scores = vg_scores_sorted((double[]){5, 1, 5, 9, 3}, 5);
    const size_t passing[] = {0, 1, 1, 3, 4, 5};
    for (int allowed = 0; allowed <= 5; allowed++)
        assert_int_equal(5 - vg_scores_below(scores, vg_scores_threshold(scores, allowed / 5.0)),
                         passing[allowed]);
}

TEST(plots_of_degenerate_scores_hold_only_numbers_and_escaped_text) {
    const vg_scores sets[] = {{NULL, 0}, {(double[]){2, 2}, 2}, {(double[]){-INFINITY, 1, INFINITY}, 3}};
    g_autoptr(vg_page) page = vg_page_new("<i>\xff");
    vg_plot_labels labels = {"<i>", "<i>", "<i>"};
    for (size_t i = 0; i < 9; i++) {
        vg_plot_det(page, labels, &(vg_det_curve){"<i>", sets[i % 3], sets[i / 3]}, 1, i % 2 ? 2 : NAN);
        vg_plot_histograms(page, labels, &(vg_histogram){"<i>", sets[i % 3]}, 1, i % 2 ? 2 : NAN);
    }
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL), *path = g_build_filename(folder, "page.html", NULL);
    g_autoptr(GBytes) file = NULL;
    assert_ok(vg_page_write(page, path));
    assert_ok(vg_file_read(path, 1 << 20, &file));
    assert_ok(vg_folder_remove(folder));
    const char *html = g_bytes_get_data(file, NULL);
    assert_true(g_utf8_validate(html, -1, NULL) && strstr(html, "&lt;i&gt;"));
    assert_false(strstr(html, "<i>") || strstr(html, "nan") || strstr(html, "inf"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wilsons_interval_has_its_known_ends),
        cmocka_unit_test(errors_within_one_group_widen_the_interval),
        cmocka_unit_test(a_threshold_never_passes_more_than_its_rate_even_among_ties),
        cmocka_unit_test(plots_of_degenerate_scores_hold_only_numbers_and_escaped_text),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
