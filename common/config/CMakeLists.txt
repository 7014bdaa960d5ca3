vg_library(vg_config USES vg_base PRIVATE ext::inih)
