#include "services/liveness/classifier.h"

#include "services/liveness/bank.h"
#include "services/liveness/detector.h"

#include <math.h>

enum {
    VERSION = 1,
    MAX_ARRAYS = 1 + 5 * VG_MAX_BRANCHES,
    MAX_SUPPORT_VECTORS = 1 << 20,
};

/* Far above any trained value, and low enough that no product of a few of them overflows. */
static const float LARGEST = 1e9f;

typedef struct {
    char name[24];
    const void **data;
    size_t size;
    bool floats;
} field;

static field floats_field(const char *name, int branch, const float **data, size_t count) {
    field described = {.data = (const void **)data, .size = count * sizeof(float), .floats = true};
    g_snprintf(described.name, sizeof described.name, branch < 0 ? "%s" : "%s%d", name, branch);
    return described;
}

/* The one list of the file's arrays, for writer and reader alike. */
static size_t list_fields(vg_classifier *classifier, field *fields) {
    size_t count = 0, vectors = classifier->support_vectors;
    fields[count++] = floats_field("coefficients", -1, &classifier->coefficients, vectors);
    for (int i = 0; i < classifier->design.count; i++) {
        const vg_branch *branch = &classifier->design.branches[i];
        vg_trained_branch *trained = &classifier->branches[i];
        size_t length = vg_design_length(&classifier->design, branch);
        fields[count++] =
            floats_field("filters", i, &trained->parameters, vg_stage_parameters(branch, branch->stages));
        fields[count++] = floats_field("mean", i, &trained->mean, length);
        fields[count++] = floats_field("scale", i, &trained->scale, length);
        fields[count++] = floats_field("steps", i, &trained->steps, vectors);
        fields[count] = (field){.data = (const void **)&trained->vectors, .size = vectors * length};
        g_snprintf(fields[count++].name, sizeof fields->name, "vectors%d", i);
    }
    return count;
}

GBytes *vg_classifier_pack(const vg_classifier *classifier, json_t *about) {
    g_autofree char *network = vg_design_text(&classifier->design);
    json_object_update_new(
        about, json_pack("{ss ss si si sI sf sf sf sf}", "modality", vg_modality_name(classifier->modality),
                         "network", network, "width", classifier->width, "height", classifier->height,
                         "support_vectors", (json_int_t)classifier->support_vectors, "slope",
                         classifier->slope, "offset", classifier->offset, "threshold", classifier->threshold,
                         "strangest", classifier->strangest));
    vg_classifier copy = *classifier;
    field fields[MAX_ARRAYS];
    vg_model_array arrays[MAX_ARRAYS];
    size_t count = list_fields(&copy, fields);
    for (size_t i = 0; i < count; i++)
        arrays[i] = (vg_model_array){fields[i].name, *fields[i].data, fields[i].size};
    return vg_model_pack(VG_LIVENESS_MODEL, VERSION, about, arrays, count);
}

static vg_status read_about(json_t *about, vg_classifier *classifier) {
    const char *modality, *network, *sensor;
    json_int_t width, height, vectors;
    json_t *attacks;
    int simulated;
    json_error_t error;
    if (json_unpack_ex(about, &error, 0, "{ss ss ss so sb sI sI sI sF sF sF sF}", "modality", &modality,
                       "network", &network, "sensor", &sensor, "attacks", &attacks, "simulated", &simulated,
                       "width", &width, "height", &height, "support_vectors", &vectors, "slope",
                       &classifier->slope, "offset", &classifier->offset, "threshold", &classifier->threshold,
                       "strangest", &classifier->strangest))
        return vg_fail(VG_INVALID_ARGUMENT, "%s", error.text);
    VG_TRY(vg_modality_named(modality, &classifier->modality));
    VG_TRY(vg_design_parse(network, &classifier->design));
    if (width || height)
        VG_TRY(vg_image_check_size(width, height));
    bool named = json_is_array(attacks);
    for (size_t i = 0; i < json_array_size(attacks); i++)
        named &= json_is_string(json_array_get(attacks, i));
    if (!named)
        return vg_fail(VG_INVALID_ARGUMENT, "its attacks are not a list of names");
    if (vectors < 1 || vectors > MAX_SUPPORT_VECTORS || classifier->slope <= 0 ||
        classifier->threshold <= 0 || classifier->threshold > 1 || classifier->strangest < 0)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "its threshold, slope, limit or number of support vectors is out of range");
    classifier->width = (int)width;
    classifier->height = (int)height;
    classifier->support_vectors = (size_t)vectors;
    return vg_ok();
}

static vg_status read_arrays(const vg_model *model, vg_classifier *classifier) {
    field fields[MAX_ARRAYS];
    size_t count = list_fields(classifier, fields);
    for (size_t i = 0; i < count; i++) {
        VG_TRY(vg_model_get(model, fields[i].name, fields[i].size, fields[i].data));
        const float *values = *fields[i].data;
        for (size_t at = 0; fields[i].floats && at < fields[i].size / sizeof(float); at++)
            if (!(fabsf(values[at]) < LARGEST))
                return vg_fail(VG_INVALID_ARGUMENT, "a value in %s is out of range", fields[i].name);
    }
    return vg_ok();
}

static vg_status check_filters(const vg_branch *branch, const float *parameters) {
    int taps = branch->side * branch->side;
    for (int stage = 0; stage < branch->stages; stage++)
        for (int i = 0; i < branch->filters[stage]; i++)
            if (!vg_filter_parity(parameters + vg_stage_parameters(branch, stage) + i * taps, taps))
                return vg_fail(VG_INVALID_ARGUMENT, "a filter is neither even nor odd");
    return vg_ok();
}

vg_status vg_classifier_unpack(const vg_model *model, vg_classifier *classifier) {
    if (vg_model_version(model) != VERSION)
        return vg_fail(
            VG_INVALID_ARGUMENT,
            "the liveness model is of version %d, and this Veingate reads version %d: train it again",
            vg_model_version(model), VERSION);
    const char *damaged = "the liveness model is damaged (train it again)";
    *classifier = (vg_classifier){0};
    VG_TRY(vg_within(damaged, read_about(vg_model_about(model), classifier)));
    VG_TRY(vg_within(damaged, read_arrays(model, classifier)));
    for (int i = 0; i < classifier->design.count; i++)
        VG_TRY(vg_within(damaged,
                         check_filters(&classifier->design.branches[i], classifier->branches[i].parameters)));
    return vg_ok();
}
