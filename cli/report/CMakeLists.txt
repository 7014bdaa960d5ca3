vg_library(vg_report USES vg_base)
