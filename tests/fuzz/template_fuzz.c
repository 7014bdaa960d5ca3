/* What the store keeps of a sample: its template and its crop. */
#include "services/preprocess/crop.h"
#include "tests/fuzz/samples.h"

static vg_status read_template(vg_span input) {
    const vg_fuzz_samples *sample = vg_sample();
    bool against_itself = vg_fuzz_take(&input, 1) % 2;
    g_autoptr(GBytes) template = vg_edited(vg_span_of_bytes(sample->template), input);
    return vg_try_templates(sample->projection, template, against_itself ? template : sample->template);
}

static vg_status read_crop(vg_span input) {
    bool extract = vg_fuzz_take(&input, 1) % 2;
    g_autoptr(GBytes) crop = vg_edited(vg_span_of_bytes(vg_sample()->crop), input), template = NULL;
    vg_roi roi;
    VG_TRY(vg_crop_to_roi(g_bytes_get_data(crop, NULL), g_bytes_get_size(crop), &roi));
    if (!extract || vg_extract(vg_sample()->extractor, &roi, &template))
        return vg_ok();
    vg_must(vg_try_templates(vg_sample()->projection, template, template));
    return vg_ok();
}

static void start(void) {
    vg_fuzz_seed_edits(read_template, 2);
    vg_fuzz_seed_edits(read_crop, 2);
}

const vg_fuzz_target vg_target = {start, {read_template, read_crop}, 150};
