vg_library(vg_feature USES vg_base vg_image vg_hand vg_model vg_template PRIVATE ext::blas)
