vg_library(vg_model USES vg_base ext::jansson PRIVATE ext::sodium)
