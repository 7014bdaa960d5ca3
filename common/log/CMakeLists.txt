vg_library(vg_log USES vg_base PRIVATE ext::jansson)
