vg_library(vg_challenge USES vg_base PRIVATE ext::sodium)
