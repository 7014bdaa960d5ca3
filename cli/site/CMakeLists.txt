vg_library(vg_site_commands USES vg_rpc vg_shell vg_site PRIVATE vg_first_model vg_liveness)
