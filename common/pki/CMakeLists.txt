vg_library(vg_pki USES vg_base PRIVATE ext::crypto)
