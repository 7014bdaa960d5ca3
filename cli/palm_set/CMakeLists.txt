vg_library(vg_palm_set USES vg_base vg_image vg_hand vg_template vg_feature PRIVATE vg_preprocess)
