vg_library(vg_rpc USES vg_base vg_config vg_message vg_pki PRIVATE vg_log vg_metrics ext::cares ext::grpc
           ext::zlib)
