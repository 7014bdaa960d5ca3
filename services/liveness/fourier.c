#include "services/liveness/fourier.h"

#include <fftw3.h>

typedef struct {
    fftwf_plan plan;
    int width, height;
} sized_plan;

/* FFTW's planner is not thread-safe, though running a plan is. A sensor's frames are all of one size, so only
 * the last plan is kept. The lock also guards the plans' reference counts. */
static GMutex planner;
static sized_plan *last_plan;

static void destroy_plan(void *plan) {
    fftwf_destroy_plan(((sized_plan *)plan)->plan);
}

static sized_plan *take_plan(int width, int height, float *buffer) {
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&planner);
    if (!last_plan || last_plan->width != width || last_plan->height != height) {
        if (last_plan)
            g_rc_box_release_full(last_plan, destroy_plan);
        last_plan = g_rc_box_new(sized_plan);
        /* A measured plan would differ from run to run, and so would the last bits of its results. */
        *last_plan =
            (sized_plan){fftwf_plan_dft_r2c_2d(height, width, buffer, (fftwf_complex *)buffer, FFTW_ESTIMATE),
                         width, height};
    }
    return g_rc_box_acquire(last_plan);
}

float *vg_spectrum_of(vg_view image) {
    size_t stride = 2 * (size_t)(image.width / 2 + 1);
    float *buffer = g_aligned_alloc(stride * image.height, sizeof(float), 64);
    sized_plan *plan = take_plan(image.width, image.height, buffer);
    for (int y = 0; y < image.height; y++) {
        const uint8_t *restrict row = vg_view_row(image, y);
        for (int x = 0; x < image.width; x++)
            buffer[y * stride + x] = row[x];
    }
    fftwf_execute_dft_r2c(plan->plan, buffer, (fftwf_complex *)buffer);
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&planner);
    g_rc_box_release_full(plan, destroy_plan);
    return buffer;
}

void vg_spectrum_free(float *spectrum) {
    g_aligned_free(spectrum);
}
