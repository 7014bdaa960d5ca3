vg_library(vg_base USES ext::glib m pthread)
