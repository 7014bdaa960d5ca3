#include "cli/first_model/first_model.h"

#include "common/template/projection.h"

/* C17 has no #embed, so the assembler reads the file. */
__asm__(".pushsection .rodata\n"
        ".balign 64\n"
        "vg_first_model_bytes: .incbin \"" VG_FIRST_MODEL_PATH "\"\n"
        "1: .balign 4\n"
        "vg_first_model_size: .int 1b - vg_first_model_bytes\n"
        ".popsection\n");
extern __attribute__((visibility("hidden"))) const uint8_t vg_first_model_bytes[];
extern __attribute__((visibility("hidden"))) const uint32_t vg_first_model_size;

vg_status vg_first_projection(vg_model **model) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(vg_first_model_bytes, vg_first_model_size);
    return vg_within("the built-in projection", vg_model_open(bytes, VG_PROJECTION_MODEL, model));
}

vg_status vg_projection_or_first(const char *path, vg_model **model) {
    return path ? vg_model_read(path, VG_PROJECTION_MODEL, model) : vg_first_projection(model);
}
