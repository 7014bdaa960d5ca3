vg_library(vg_template USES vg_base vg_image vg_model PRIVATE ext::blas)
