#include "common/image/magick_library.h"

#include "common/image/image.h"

#include <dlfcn.h>
#include <pthread.h>

vg_magick_functions vg_magick;
static bool loaded;

enum {
    MOST_MEMORY = 400 << 20 /* for all threads together */
};

static MagickPassFail deny(G_GNUC_UNUSED ConfirmAccessMode mode, G_GNUC_UNUSED const char *path,
                           G_GNUC_UNUSED ExceptionInfo *problem) {
    return MagickFail;
}

/* The library knows some 200 formats, scripts among them, and a door may send any bytes. */
static void forget_other_formats(ExceptionInfo *problem) {
    static const char *const KEPT[] = {"TIFF", "BIGTIFF", "BMP", "PGM", "PPM", NULL};
    MagickInfo **formats = vg_magick.GetMagickInfoArray(problem);
    for (MagickInfo **format = formats; *format; format++)
        if (!g_strv_contains(KEPT, (*format)->name))
            vg_magick.UnregisterMagickInfo((*format)->name);
    vg_magick.MagickFree(formats);
}

static void confine(void) {
    g_auto(ExceptionInfo) problem;
    vg_magick.GetExceptionInfo(&problem);
    vg_magick.InitializeMagickEx(NULL, MAGICK_OPT_NO_SIGNAL_HANDER, &problem);
    forget_other_formats(&problem);
    vg_magick.MagickSetConfirmAccessHandler(deny);
    /* No hand may spill to a temporary file. */
    vg_magick.SetMagickResourceLimit(DiskResource, 0);
    vg_magick.SetMagickResourceLimit(MapResource, 0);
    vg_magick.SetMagickResourceLimit(MemoryResource, MOST_MEMORY);
    vg_magick.SetMagickResourceLimit(PixelsResource, VG_IMAGE_MAX_PIXELS);
}

static void load(void) {
    void *library = dlopen("libGraphicsMagick-Q16.so.3", RTLD_NOW);
    loaded = library;
#define FIND(name) loaded = loaded && (vg_magick.name = dlsym(library, #name));
    VG_MAGICK_FUNCTIONS(FIND)
    if (loaded)
        confine();
}

vg_status vg_magick_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded
               ? vg_ok()
               : vg_fail(
                     VG_FAILED_PRECONDITION,
                     "images other than PNG and JPEG need GraphicsMagick: install libgraphicsmagick-q16-3");
}
