vg_library(vg_kubernetes USES vg_site_commands)
