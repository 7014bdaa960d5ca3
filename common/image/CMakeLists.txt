vg_external(tiff HEADERS tiffio.h LIBRARIES tiff)
vg_library(vg_image USES vg_base PRIVATE ext::leptonica ext::exif ext::tiff)
