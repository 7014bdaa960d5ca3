vg_library(vg_store USES vg_base vg_crypto PRIVATE ext::postgresql ext::sqlite)
