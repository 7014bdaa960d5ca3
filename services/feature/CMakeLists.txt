vg_library(vg_feature USES vg_base vg_image vg_hand vg_model vg_template PRIVATE ext::blas)
vg_library(vg_feature_service SOURCES service.c USES vg_rpc PRIVATE vg_feature)
