#include "common/crypto/seal.h"
#include "tests/support/check.h"

static const vg_binding BINDING = {"template", 7, 9, "model"};

TEST(sealed_data_opens_only_with_its_key_and_binding) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    vg_key key = vg_key_random(), derived = vg_key_derive(&key, "templates");
    vg_span sealed = vg_seal(arena, &key, BINDING, vg_span_of_text("palm")), plain;
    assert_ok(vg_unseal(arena, &key, BINDING, sealed, &plain));
    assert_string_equal((const char *)plain.data, "palm");
    assert_false(vg_span_equal(sealed, vg_seal(arena, &key, BINDING, plain)));
    assert_fails(vg_unseal(arena, &derived, BINDING, sealed, &plain), VG_DATA_LOSS, "template");
    const vg_binding others[] = {{"crop", 7, 9, "model"},
                                 {"template", 9, 7, "model"},
                                 {"template", 7, 8, "model"},
                                 {"template", 7, 9}};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_fails(vg_unseal(arena, &key, others[i], sealed, &plain), VG_DATA_LOSS, "another row");
}

TEST(every_changed_byte_and_every_cut_is_refused) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    vg_key key = vg_key_random();
    vg_span sealed = vg_seal(arena, &key, BINDING, vg_span_of_text("palm")), plain;
    for (size_t i = 0; i < sealed.size; i++) {
        uint8_t *changed = vg_arena_copy(arena, sealed.data, sealed.size);
        changed[i] ^= 1;
        assert_fails(vg_unseal(arena, &key, BINDING, (vg_span){changed, sealed.size}, &plain), VG_DATA_LOSS,
                     "damaged");
        assert_fails(vg_unseal(arena, &key, BINDING, (vg_span){sealed.data, i}, &plain), VG_DATA_LOSS,
                     "damaged");
    }
}

TEST(moving_a_byte_between_parts_changes_the_mac) {
    vg_key key = vg_key_random();
    vg_mac first = VG_MAC(&key, "badge", vg_span_of_text("ab"), vg_span_of_text("c"));
    vg_mac again = VG_MAC(&key, "badge", vg_span_of_text("ab"), vg_span_of_text("c"));
    vg_mac moved = VG_MAC(&key, "badge", vg_span_of_text("a"), vg_span_of_text("bc"));
    assert_true(vg_mac_equal(&first, vg_span_of(again)));
    assert_false(vg_mac_equal(&first, vg_span_of(moved)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sealed_data_opens_only_with_its_key_and_binding),
        cmocka_unit_test(every_changed_byte_and_every_cut_is_refused),
        cmocka_unit_test(moving_a_byte_between_parts_changes_the_mac),
    };
    return cmocka_run_group_tests(tests, vg_test_start, NULL);
}
