/* cmocka, with assertions on a vg_status. */
#pragma once

#include "common/base/status.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

#define assert_ok(status) vg_check_status((status), VG_OK, "", __FILE__, __LINE__)
/* The status has this code, and its message holds these words. */
#define assert_fails(status, code, words) vg_check_status((status), (code), (words), __FILE__, __LINE__)

void vg_report_status(vg_status status, vg_code code, const char *words, const char *file, int line);

static inline void vg_check_status(vg_status status, vg_code code, const char *words, const char *file,
                                   int line) {
    vg_report_status(status, code, words, file, line);
    /* The report does not return from a mismatch; this tells the static analyser so. */
    if (status.code != code)
        abort();
}

/* The group set-up of every test program: cmocka_run_group_tests(tests, vg_test_start, NULL). */
int vg_test_start(void **state);
