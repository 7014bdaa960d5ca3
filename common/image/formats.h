/* What each file format needs before Leptonica reads it. Internal to the codec.
 *
 * Leptonica decodes some truncated files in part, lets libpng and libjpeg print about others, and misreads or
 * refuses a few sound ones. So each format's framing is checked first, and its quirks are edited away. */
#pragma once

#include "common/base/status.h"

#include <stdint.h>

typedef struct {
    const char *format; /* "PNG" */
    const uint8_t *data;
    size_t size;
    uint8_t *edited; /* owns `data` once that is no longer the caller's */
} vg_image_file;

/* Borrows `data`. The caller clears *file, even after a failure. */
VG_MUST_USE vg_status vg_image_file_open(const void *data, size_t size, vg_image_file *file);
void vg_image_file_clear(vg_image_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_image_file, vg_image_file_clear)
