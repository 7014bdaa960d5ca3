vg_library(vg_crypto USES vg_base ext::sodium)
