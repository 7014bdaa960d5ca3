vg_library(vg_preprocess USES vg_base vg_image vg_hand)
