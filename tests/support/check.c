#include "tests/support/check.h"

#include "cli/shell/process.h"

#include <string.h>

void vg_report_status(vg_status status, vg_code code, const char *words, const char *file, int line) {
    if (status.code == code && strstr(status.message, words))
        return;
    print_error("expected %s \"%s\", got %s \"%s\"\n", vg_code_name(code), words, vg_code_name(status.code),
                status.message);
    _fail(file, line);
}

int vg_test_start(G_GNUC_UNUSED void **state) {
    return (int)vg_process_start().code;
}
