/* Image files: PNG, JPEG, BMP, TIFF and PGM in, PNG and JPEG out. All of it is thread-safe. */
#pragma once

#include "common/image/image.h"

/* Decodes by content, to upright 8-bit grey. The caller clears *image. */
VG_MUST_USE vg_status vg_image_decode(const void *data, size_t size, vg_image *image);

/* The same for a file; a failure names it. */
VG_MUST_USE vg_status vg_image_read(const char *path, vg_image *image);

/* The paths of a folder's files, sorted, less those named as text or documents. The caller unrefs *paths. */
VG_MUST_USE vg_status vg_image_list(const char *folder, GPtrArray **paths);

/* The caller unrefs each result. */
GBytes *vg_image_to_png(vg_view image);
GBytes *vg_image_to_jpeg(vg_view image, int quality);
GBytes *vg_rgb_to_png(const uint8_t *rgb, int width, int height);
