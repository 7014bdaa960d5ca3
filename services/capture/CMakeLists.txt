vg_library(vg_capture USES vg_base vg_image vg_hand PRIVATE vg_spoof)
