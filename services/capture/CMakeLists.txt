vg_library(vg_capture USES vg_base vg_image vg_hand PRIVATE vg_spoof)
vg_library(vg_capture_service SOURCES service.c USES vg_rpc PRIVATE vg_capture)
