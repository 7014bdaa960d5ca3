vg_library(vg_image USES vg_base PRIVATE ext::leptonica ext::exif)
