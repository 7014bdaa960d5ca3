#include "common/image/decoders.h"

#include "common/base/lock.h"
#include "common/base/simd.h"

vg_status vg_image_damaged(const char *reason) {
    return vg_fail(VG_INVALID_ARGUMENT, "the image is truncated or damaged (%s): copy or save it again",
                   reason);
}

/* Cameras put 10, 12 or 14 bits in a 16-bit file without saying so; the brightest pixel tells which. */
VG_HOT static void reduce(const uint16_t *restrict levels, size_t count, bool deep, uint8_t *restrict grey) {
    uint16_t used = deep ? 0 : UINT16_MAX;
    for (size_t i = 0; deep && i < count; i++)
        used |= levels[i];
    int spare = 0;
    while (used >> spare > UINT8_MAX)
        spare += 2;
    for (size_t i = 0; i < count; i++)
        grey[i] = levels[i] >> spare;
}

void vg_image_fill(vg_image *image, const uint16_t *levels, bool deep) {
    reduce(levels, (size_t)image->width * image->height, deep, image->pixels);
}

void vg_claim_pixels(int64_t count) {
    static struct {
        pthread_mutex_t lock;
        pthread_cond_t returned;
        int64_t pixels;
    } claimed = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    VG_HOLD(&claimed.lock);
    while (claimed.pixels + count > VG_IMAGE_MAX_PIXELS)
        pthread_cond_wait(&claimed.returned, &claimed.lock);
    claimed.pixels += count;
    if (count < 0)
        pthread_cond_broadcast(&claimed.returned);
}
