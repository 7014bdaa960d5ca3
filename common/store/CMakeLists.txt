vg_library(vg_store USES vg_base vg_crypto PRIVATE vg_log vg_metrics ext::postgresql ext::sqlite)
