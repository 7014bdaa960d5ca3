vg_library(vg_match_eval USES vg_palm_set vg_matcher vg_report ext::jansson PRIVATE vg_capture vg_preprocess vg_site)
