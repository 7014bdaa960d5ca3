/* The build's own program: trains the first projection on synthetic hands, and writes it to a file. */
#include "common/base/file.h"
#include "services/capture/synthetic_hand.h"
#include "services/feature/training.h"
#include "services/preprocess/palm.h"

#include <cblas.h>
#include <stdio.h>

/* One capture of each is enough: training adds the misalignments, and the mirrored and turned copies. */
enum {
    HANDS = 250
};
/* Far from the people that the simulator shows, so that they are strangers to the model. */
static const uint64_t FIRST_IDENTITY = UINT64_C(1) << 62;

/* A hand that is not found leaves a blank ROI, which training passes over. */
static vg_status draw_roi(void *rois, size_t index) {
    vg_hand_scene scene = {.identity = FIRST_IDENTITY + index, .capture = index, .width = 320, .height = 240};
    g_auto(vg_image) frame = vg_hand_draw(&scene);
    vg_palm palm;
    vg_palm_find(vg_image_view(&frame), VG_ROI_DEFAULT, &palm);
    ((vg_roi *)rois)[index] = palm.roi;
    return vg_ok();
}

static vg_status train(const char *path) {
    g_autofree vg_roi *rois = g_new(vg_roi, HANDS);
    uint32_t palms[HANDS];
    for (int i = 0; i < HANDS; i++)
        palms[i] = i;
    VG_TRY(vg_parallel_for(HANDS, draw_roi, rois, NULL, NULL));

    vg_training_options options = vg_training_defaults();
    options.hold_out = false;
    options.subspace.alpha = options.subspace.beta = options.subspace.delta = 0.1;
    g_autoptr(GBytes) model = NULL;
    VG_TRY(vg_projection_train(rois, palms, HANDS, &options, NULL, &model));
    return vg_file_write(path, vg_span_of_bytes(model), 0644);
}

int main(int count, char **words) {
    /* So that the model does not depend on the number of processors. */
    openblas_set_num_threads(1);
    vg_status status = count == 2 ? train(words[1]) : vg_fail(VG_INVALID_ARGUMENT, "name the file to write");
    if (status.code != VG_OK)
        fprintf(stderr, "train_first_model: %s\n", status.message);
    return status.code != VG_OK;
}
