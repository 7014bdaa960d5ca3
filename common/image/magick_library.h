/* GraphicsMagick, loaded on first use and confined to a few formats. Linking it would add some forty
 * libraries to every command and worker, and half again to the time that each takes to start. Private to this
 * folder. */
#pragma once

#include "common/base/status.h"

#include <magick/api.h>

// clang-format off
#define VG_MAGICK_FUNCTIONS(X) \
    X(AccessImmutableIndexes) X(AcquireImagePixels) X(BlobToImage) X(CloneImageInfo) X(CopyException) \
    X(DestroyExceptionInfo) X(DestroyImageInfo) X(DestroyImageList) X(GetExceptionInfo) \
    X(GetMagickInfoArray) X(InitializeMagickEx) X(MagickFree) X(MagickSetConfirmAccessHandler) \
    X(SetMagickResourceLimit) X(TransformColorspace) X(UnregisterMagickInfo)
// clang-format on

typedef struct {
#define VG_MAGICK_MEMBER(name) __typeof__(name) *(name);
    VG_MAGICK_FUNCTIONS(VG_MAGICK_MEMBER)
} vg_magick_functions;

/* Thread-safe. Once it has succeeded, vg_magick may be used. */
VG_MUST_USE vg_status vg_magick_load(void);
extern vg_magick_functions vg_magick;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, vg_magick.DestroyImageList)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImageInfo, vg_magick.DestroyImageInfo)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExceptionInfo, vg_magick.DestroyExceptionInfo)
