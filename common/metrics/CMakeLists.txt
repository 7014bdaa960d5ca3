vg_library(vg_metrics USES vg_base PRIVATE vg_config ext::microhttpd)
