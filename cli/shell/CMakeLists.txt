vg_library(vg_shell USES vg_base ext::jansson PRIVATE ext::blas ext::crypto ext::sodium)
