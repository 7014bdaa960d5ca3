vg_library(vg_capture USES vg_base vg_challenge vg_image vg_hand ext::jansson
           PRIVATE vg_log vg_spoof ext::aravis_headers ext::gpiod)
vg_library(vg_capture_service SOURCES service.c USES vg_capture vg_rpc PRIVATE vg_log)
