vg_library(vg_matcher SOURCES index.c USES vg_base vg_template)
