vg_library(vg_test_support USES vg_base vg_shell ext::cmocka)
