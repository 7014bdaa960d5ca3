#include "services/preprocess/crop.h"

#include "services/preprocess/region.h"

#include <string.h>

enum {
    VERSION = 1,
    SIDE = 224,
    BORDER = (SIDE - VG_ROI_SIDE) / 2,
    LANDMARKS = 3 + 2 + 2 * VG_FLANK_POINTS,
    STEPS_PER_PIXEL = 64, /* landmarks are in fixed point */
};

static const char MAGIC[4] = {'V', 'G', 'C', 'R'};

/* Made of bytes alone, so it has no padding and can be read at any address. */
typedef struct {
    char magic[sizeof MAGIC];
    uint8_t version, method, side, reserved;
    uint8_t landmarks[LANDMARKS][2][2]; /* x and y, each signed and little-endian */
    uint8_t pixels[SIDE * SIDE];
} layout;

static vg_point *landmark(vg_hand *hand, int index) {
    if (index < 5)
        return index < 3 ? &hand->valleys[index] : &hand->breadth[index - 3];
    return &hand->flanks[(index - 5) / VG_FLANK_POINTS][(index - 5) % VG_FLANK_POINTS];
}

static void put_coordinate(uint8_t *bytes, float value) {
    uint16_t fixed = (uint16_t)lroundf(CLAMP(value * STEPS_PER_PIXEL, INT16_MIN, INT16_MAX));
    bytes[0] = fixed & 255;
    bytes[1] = fixed >> 8;
}

static float get_coordinate(const uint8_t *bytes) {
    return (float)(int16_t)(bytes[0] | bytes[1] << 8) / STEPS_PER_PIXEL;
}

GBytes *vg_crop_pack(vg_view frame, const vg_palm *palm) {
    layout *crop = g_new0(layout, 1);
    memcpy(crop->magic, MAGIC, sizeof MAGIC);
    crop->version = VERSION;
    crop->method = (uint8_t)palm->method;
    crop->side = (uint8_t)palm->side;
    vg_axes place = vg_axes_within(vg_region_place(&palm->hand, VG_ROI_DEFAULT), -BORDER, -BORDER, 1);
    vg_hand hand = palm->hand;
    for (int i = 0; i < LANDMARKS; i++) {
        vg_point point = vg_axes_from_image(place, *landmark(&hand, i));
        put_coordinate(crop->landmarks[i][0], point.x);
        put_coordinate(crop->landmarks[i][1], point.y);
    }
    vg_region_sample(frame, place, SIDE, crop->pixels);
    return g_bytes_new_take(crop, sizeof *crop);
}

static vg_status damaged(const char *how) {
    return vg_fail(VG_DATA_LOSS, "the stored palm crop is damaged (%s): restore it or enrol the palm again",
                   how);
}

static vg_status check_header(const layout *crop, size_t size) {
    if (size < offsetof(layout, landmarks) || memcmp(crop, MAGIC, sizeof MAGIC) != 0)
        return damaged("it is not a crop");
    const uint8_t version = ((const uint8_t *)crop)[offsetof(layout, version)];
    if (version != VERSION)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the palm crop has version %d, and this Veingate reads %d: upgrade it", version,
                       VERSION);
    if (size != sizeof *crop)
        return damaged("wrong length");
    if (crop->method > VG_ROI_PAPER || crop->side > VG_SIDE_RIGHT || crop->reserved != 0)
        return damaged("unknown header values");
    return vg_ok();
}

vg_status vg_crop_to_roi(const void *crop, size_t size, vg_roi *roi) {
    const layout *stored = crop;
    VG_TRY(check_header(stored, size));
    vg_hand hand = {.side = stored->side};
    for (int i = 0; i < LANDMARKS; i++)
        *landmark(&hand, i) =
            (vg_point){get_coordinate(stored->landmarks[i][0]), get_coordinate(stored->landmarks[i][1])};
    vg_axes place = vg_region_place(&hand, stored->method);
    float pixel = vg_point_length(place.across);
    vg_point centre = vg_axes_to_image(place, VG_ROI_SIDE / 2.0f, VG_ROI_SIDE / 2.0f);
    if (!(pixel > 0.5f && pixel < 2 &&
          vg_point_distance(centre, (vg_point){SIDE / 2.0f, SIDE / 2.0f}) < BORDER))
        return damaged("its landmarks are not those of a hand");
    vg_region_sample((vg_view){stored->pixels, SIDE, SIDE, SIDE}, place, VG_ROI_SIDE, roi->pixels);
    /* What lay beyond the frame is 0 in the crop, and stays so. */
    for (int y = 0; y < VG_ROI_SIDE; y++)
        for (int x = 0; x < VG_ROI_SIDE; x++) {
            vg_point at = vg_axes_to_image(place, x, y);
            int column = (int)CLAMP(at.x + 0.5f, 0, SIDE - 1), row = (int)CLAMP(at.y + 0.5f, 0, SIDE - 1);
            if (stored->pixels[row * SIDE + column] == 0)
                roi->pixels[y * VG_ROI_SIDE + x] = 0;
        }
    if (stored->method == VG_ROI_PAPER)
        vg_region_stretch(roi);
    else
        vg_region_mask(&hand, place, roi);
    return vg_ok();
}
