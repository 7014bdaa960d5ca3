#include "cli/palm_set/palm_file.h"

#include "common/image/codec.h"
#include "services/preprocess/palm.h"

vg_status vg_palm_file_roi(vg_palm_reader reader, const char *path, vg_roi *roi, vg_advice *advice) {
    g_auto(vg_image) image = {0};
    VG_TRY(vg_image_read(path, &image));
    vg_palm palm;
    if (reader.ready_cut)
        palm.advice = vg_roi_from_image(vg_image_view(&image), &palm.roi);
    else
        vg_palm_find(vg_image_view(&image), reader.preset == VG_MATCH_PAPER ? VG_ROI_PAPER : VG_ROI_DEFAULT,
                     &palm);
    *advice = palm.advice;
    *roi = palm.advice ? (vg_roi){0} : palm.roi;
    return vg_ok();
}

vg_status vg_palm_file_template(const vg_extractor *extractor, bool ready_cut, const char *path,
                                GBytes **template_bytes, vg_advice *advice) {
    vg_roi roi;
    *template_bytes = NULL;
    VG_TRY(vg_palm_file_roi((vg_palm_reader){ready_cut, vg_extractor_preset(extractor)}, path, &roi, advice));
    if (!*advice)
        *advice = vg_extract(extractor, &roi, template_bytes);
    return vg_ok();
}
