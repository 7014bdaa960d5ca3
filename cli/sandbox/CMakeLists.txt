vg_library(vg_sandbox USES vg_site_commands
           PRIVATE vg_capture vg_feature vg_first_model vg_liveness_jobs vg_preprocess vg_report)
