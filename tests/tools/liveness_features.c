/* liveness_features MODEL IMAGE: writes the features of each branch in turn to stdout, as raw floats. */
#include "cli/shell/process.h"
#include "common/image/codec.h"
#include "services/liveness/classifier.h"
#include "services/liveness/detector.h"
#include "services/liveness/network.h"

#include <stdio.h>

static vg_status write_features(const char *model_path, const char *image_path) {
    g_autoptr(vg_model) model = NULL;
    g_auto(vg_image) image = {0};
    g_auto(vg_foreground) foreground = {0};
    vg_classifier classifier;
    VG_TRY(vg_process_start());
    VG_TRY(vg_model_read(model_path, VG_LIVENESS_MODEL, &model));
    VG_TRY(vg_classifier_unpack(model, &classifier));
    VG_TRY(vg_image_read(image_path, &image));
    if (!vg_foreground_find(vg_image_view(&image), classifier.modality, &classifier.design, &foreground))
        return vg_fail(VG_INVALID_ARGUMENT, "too little foreground");
    for (int i = 0; i < classifier.design.count; i++) {
        const vg_branch *branch = &classifier.design.branches[i];
        size_t count = vg_branch_bins(branch) * foreground.cells;
        g_autofree float *features = g_new(float, count);
        vg_branch_describe(branch, classifier.branches[i].parameters,
                           &(vg_specimen){vg_image_view(&image), foreground}, features);
        fwrite(features, sizeof *features, count, stdout);
    }
    return vg_ok();
}

int main(int count, char **words) {
    vg_status status =
        count == 3 ? write_features(words[1], words[2]) : vg_fail(VG_INVALID_ARGUMENT, "usage: MODEL IMAGE");
    fputs(status.message, stderr);
    return status.code != VG_OK;
}
