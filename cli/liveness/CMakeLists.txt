vg_library(vg_liveness_jobs USES vg_report vg_shell vg_liveness vg_spoof vg_preprocess PRIVATE vg_palm_set)
