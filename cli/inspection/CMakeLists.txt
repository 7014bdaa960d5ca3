vg_library(vg_inspection USES vg_base vg_image vg_hand vg_preprocess)
