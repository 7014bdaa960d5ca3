/* The maps that a branch starts from: the grey image, its local phase or its global phase. */
#pragma once

#include "common/image/plane.h"
#include "services/liveness/design.h"

/* The map is of the image's size, with a mirrored margin of at least 1. The caller clears it. */
vg_plane vg_path_map(vg_view image, vg_path path, int margin);
