#include "cli/liveness/summary.h"

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static double number_of(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

char *vg_liveness_summary(const vg_model *model) {
    const json_t *about = vg_model_about(model), *attacks = json_object_get(about, "attacks");
    const json_t *validation = json_object_get(about, "validation");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "A %s model", text_of(about, "modality"));
    if (*text_of(about, "sensor"))
        g_string_append_printf(text, " for the sensor \"%s\"", text_of(about, "sensor"));
    g_string_append_printf(
        text, ", trained on %.0f live images and these attacks:", number_of(about, "live_images"));
    for (size_t i = 0; i < json_array_size(attacks); i++)
        g_string_append_printf(text, "%s %s", i ? "," : "", json_string_value(json_array_get(attacks, i)));
    g_string_append_printf(text, ".\nNetwork: %s.\n", text_of(about, "network"));
    if (number_of(about, "target_bpcer_pct") > 0)
        g_string_append_printf(text, "Its threshold aims at a BPCER of %g%%. ",
                               number_of(about, "target_bpcer_pct"));
    double bpcer = number_of(validation, "bpcer_pct"), apcer = number_of(validation, "apcer_pct");
    g_string_append_printf(text, "Cross-validation gave BPCER %.2f%% and APCER %.2f%%.", bpcer, apcer);
    if (bpcer + apcer > 20)
        g_string_append(
            text,
            "\nThat is too weak for a door: check the folders, record more, or use the default preset.");
    if (number_of(about, "live_images") < 30)
        g_string_append(
            text,
            "\nSo few live images cannot show how hands vary: record 30 or more, of ten people at least.");
    if (number_of(about, "images_left_out") > 0)
        g_string_append_printf(
            text, "\nTraining images left out, for showing too little of a hand or finger: %.0f.",
            number_of(about, "images_left_out"));
    if (json_is_true(json_object_get(about, "simulated")))
        g_string_append(text, "\nIt was trained on simulated attacks, which prove nothing about real ones: "
                              "see docs/collecting-attacks.md.");
    return g_string_free(text, false);
}
