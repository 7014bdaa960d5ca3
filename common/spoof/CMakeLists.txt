vg_library(vg_spoof USES vg_image)
