vg_library(vg_message USES vg_base vg_image vg_hand vg_model vg_proto ext::jansson)
