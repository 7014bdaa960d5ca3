vg_library(vg_image USES vg_base PRIVATE ext::exif ext::magick_headers ext::spng ext::turbojpeg)
