# state/ and sheet/ know nothing of gRPC; the commands that make and restore a site link them too.
file(GLOB state CONFIGURE_DEPENDS state/*.c sheet/*.c)
vg_library(vg_site SOURCES ${state} USES vg_config vg_message vg_metrics vg_model vg_pki vg_store
           PRIVATE vg_log vg_template ext::csv)
file(GLOB calls CONFIGURE_DEPENDS calls/*.c)
vg_library(vg_coordinator_service SOURCES service.c ${calls} USES vg_rpc PRIVATE vg_challenge vg_log vg_site vg_template)
