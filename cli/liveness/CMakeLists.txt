vg_library(vg_liveness_jobs USES vg_shell vg_liveness vg_spoof vg_preprocess)
