#include "services/capture/drivers/aravis_library.h"

#include <dlfcn.h>
#include <pthread.h>

static vg_aravis functions;
static const char *missing;

static void *find(const char *name) {
    void *function = dlsym(RTLD_DEFAULT, name);
    missing = function || missing ? missing : name;
    return function;
}

static void load(void) {
    static const char library[] = "libaravis-0.8.so.0";
    if (!dlopen(library, RTLD_NOW | RTLD_GLOBAL))
        missing = library;
#define FIND(name) functions.name = find("arv_" #name);
    VG_ARAVIS_FUNCTIONS(FIND)
    functions.object_set = find("g_object_set");
    functions.object_unref = find("g_object_unref");
}

vg_status vg_aravis_load(const vg_aravis **aravis) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *aravis = &functions;
    if (missing)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "GenICam cameras need Aravis, and %s is missing: install libaravis-0.8-0", missing);
    return vg_ok();
}
