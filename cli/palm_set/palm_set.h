/* A labelled set of palm images on disk, in any of three layouts:
 *
 *   SET/enrol/PALM/IMAGE and SET/probe/PALM/IMAGE
 *   SET/PALM/IMAGE
 *   SET/IMAGE, with a pattern that picks the palm out of each name
 *
 * In the last two, the earlier half of each palm's images, by name, is enrolled and the rest are probes.
 * A recording (a folder with recording.json) stands for its live/ folder. */
#pragma once

#include "common/base/status.h"

#include <stdint.h>

typedef struct {
    char *path;
    uint32_t palm; /* an index into the set's names */
    bool enrol;
} vg_set_image;

typedef struct {
    GPtrArray *names;
    GArray *images; /* of vg_set_image; those to enrol come first */
} vg_palm_set;

/* `pattern` is NULL, or a regular expression whose first group is the palm. A set without images is a
 * failure. The caller clears *set, even after a failure. */
VG_MUST_USE vg_status vg_palm_set_list(const char *folder, const char *pattern, vg_palm_set *set);
void vg_palm_set_clear(vg_palm_set *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_palm_set, vg_palm_set_clear)

static inline const vg_set_image *vg_palm_set_image(const vg_palm_set *set, size_t index) {
    return &g_array_index(set->images, vg_set_image, index);
}
