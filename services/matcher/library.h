/* A matcher's view of the site: a gallery for each model in use, and templates read through the cache. */
#pragma once

#include "services/matcher/gallery.h"

typedef struct vg_library vg_library;

/* Loads the gallery of the site's model, then follows the store in the background. Close it on failure too.
 */
VG_MUST_USE vg_status vg_library_open(const vg_config *config, vg_library **library);
void vg_library_close(vg_library *library);

const vg_gallery_source *vg_library_source(const vg_library *library);

/* Valid while the arena lives. */
vg_gallery *vg_library_gallery(vg_library *library, vg_arena *arena, const char *model);

typedef struct {
    GBytes **templates; /* in the arena */
    size_t count;       /* 0 if the palm has gone from the store, or is damaged */
    bool damaged;
} vg_palm_templates;

/* The templates of each palm of the list. */
VG_MUST_USE vg_status vg_library_fetch(vg_library *library, vg_gallery *gallery, vg_arena *arena,
                                       vg_palm_list palms, vg_palm_templates **fetched);

/* A field's bytes as a template, valid while the field and the arena live. */
GBytes *vg_template_of_field(vg_arena *arena, ProtobufCBinaryData field);
