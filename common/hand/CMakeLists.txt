vg_library(vg_hand USES vg_base vg_image)
