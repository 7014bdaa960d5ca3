/* Model files with their checksums repaired, each used once if it is accepted. */
#include "services/liveness/detector.h"
#include "tests/fuzz/samples.h"

#include <math.h>
#include <sodium.h>

enum {
    LENGTH_AT = 12,
    DESCRIPTION_AT = 16,
    ALIGNMENT = 64
};

static GBytes *originals[4]; /* a projection, then liveness models */

static vg_status use_projection(GBytes *file) {
    g_autoptr(vg_model) model = NULL;
    g_autoptr(vg_extractor) extractor = NULL;
    g_autoptr(GBytes) template = NULL;
    VG_TRY(vg_model_open(file, VG_PROJECTION_MODEL, &model));
    VG_TRY(vg_extractor_new(model, &extractor));
    if (vg_extract(extractor, &vg_sample()->palm.roi, &template))
        return vg_ok();
    return vg_try_templates(model, template, template);
}

static vg_status use_liveness(GBytes *file) {
    g_autoptr(vg_model) model = NULL;
    g_autoptr(vg_detector) detector = NULL;
    VG_TRY(vg_model_open(file, VG_LIVENESS_MODEL, &model));
    VG_TRY(vg_detector_new(model, &detector));
    vg_liveness verdict = vg_detect_any_size(detector, vg_image_view(&vg_sample()->texture));
    return verdict.score >= 0 && verdict.score <= 1
               ? vg_ok()
               : vg_fail(VG_INTERNAL, "the chance of being live is %g", verdict.score);
}

static vg_status use(size_t choice, vg_span body, vg_span edits) {
    g_autoptr(GBytes) edited = vg_edited(body, edits);
    size_t size = g_bytes_get_size(edited);
    uint8_t *data =
        g_realloc(g_bytes_unref_to_data(g_steal_pointer(&edited), &size), size + VG_MODEL_HASH_BYTES);
    crypto_generichash(data + size, VG_MODEL_HASH_BYTES, data, size, NULL, 0);
    g_autoptr(GBytes) file = g_bytes_new_take(data, size + VG_MODEL_HASH_BYTES);
    return choice ? use_liveness(file) : use_projection(file);
}

static vg_span body_of(size_t choice) {
    vg_span file = vg_span_of_bytes(originals[choice]);
    return (vg_span){file.data, file.size - VG_MODEL_HASH_BYTES};
}

static vg_span description_of(size_t choice) {
    vg_span rest = {body_of(choice).data + LENGTH_AT, sizeof(uint32_t)};
    size_t size = vg_fuzz_take(&rest, sizeof(uint32_t));
    return (vg_span){rest.data, size};
}

static size_t arrays_at(vg_span description) {
    return (DESCRIPTION_AT + description.size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static vg_status with_edits(vg_span input) {
    size_t choice = vg_fuzz_take(&input, 1) % G_N_ELEMENTS(originals);
    return use(choice, body_of(choice), input);
}

static vg_status with_description(vg_span input) {
    size_t choice = vg_fuzz_take(&input, 1) % G_N_ELEMENTS(originals);
    vg_span original = body_of(choice);
    size_t from = arrays_at(description_of(choice)), to = arrays_at(input), size = to + original.size - from;
    g_autofree uint8_t *body = memcpy(g_malloc0(size), original.data, LENGTH_AT);
    memcpy(body + LENGTH_AT, &(uint32_t){input.size}, sizeof(uint32_t));
    memcpy(body + DESCRIPTION_AT, input.data, input.size);
    memcpy(body + to, original.data + from, original.size - from);
    return use(choice, (vg_span){body, size}, (vg_span){0});
}

static void start(void) {
    originals[0] = vg_model_bytes(vg_sample()->projection);
    originals[1] = vg_sample_liveness("patches=2 grey:graded:3:3", false);
    originals[2] = vg_sample_liveness("blocks=2 grey:sign:3:2,2:1,2", false);
    originals[3] = vg_sample_liveness("whole local:contrast:3:2 global:sign:3:2", true);
    vg_fuzz_seed_edits(with_edits, G_N_ELEMENTS(originals));
    for (size_t choice = 0; choice < G_N_ELEMENTS(originals); choice++) {
        vg_span description = description_of(choice);
        g_autoptr(GString) seed = g_string_append_c(g_string_new(NULL), (char)choice);
        g_string_append_len(seed, (const char *)description.data, (gssize)description.size);
        vg_fuzz_seed(with_description, (vg_span){(uint8_t *)seed->str, seed->len});
    }
}

const vg_fuzz_target vg_target = {start, {with_edits, with_description}, 150};
