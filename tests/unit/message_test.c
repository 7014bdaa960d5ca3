#include "common/message/message.h"
#include "tests/support/check.h"

#include <math.h>

TEST(nan_is_refused_at_either_width) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    PbCaptureRequest *floats = vg_new(arena, PbCaptureRequest);
    vg_append(arena, floats, graded_levels, NAN);
    assert_fails(vg_message_unpack(arena, &PbCaptureRequest_type, vg_message_pack(arena, floats), &floats),
                 VG_INVALID_ARGUMENT, "not a number");
    PbSample *doubles = vg_new(arena, PbSample);
    doubles->quality = NAN;
    assert_fails(vg_message_unpack(arena, &PbSample_type, vg_message_pack(arena, doubles), &doubles),
                 VG_INVALID_ARGUMENT, "not a number");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(nan_is_refused_at_either_width)};
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
