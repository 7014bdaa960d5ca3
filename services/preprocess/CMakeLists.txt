vg_library(vg_preprocess USES vg_base vg_image vg_hand)
vg_library(vg_preprocess_service SOURCES service.c USES vg_rpc PRIVATE vg_preprocess)
