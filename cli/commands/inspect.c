/* `veingate inspect`: what preprocess makes of one image. */
#include "cli/inspection/picture.h"
#include "cli/shell/command.h"
#include "common/base/file.h"
#include "common/image/codec.h"

#include <string.h>

static json_t *hundredths(float value) {
    return json_real(round(value * 100.0) / 100);
}

static json_t *points_json(const vg_point *points, int count, int step) {
    json_t *list = json_array();
    for (int i = 0; i < count; i += step)
        json_array_append_new(list, json_pack("[oo]", hundredths(points[i].x), hundredths(points[i].y)));
    return list;
}

static json_t *palm_json(const vg_palm *palm) {
    json_t *result = json_pack("{sb}", "acquired", palm->advice == VG_ADVICE_NONE);
    if (palm->advice == VG_ADVICE_NONE) {
        json_object_set_new(result, "quality", hundredths(palm->quality));
    } else {
        json_object_set_new(result, "advice", json_string(vg_advice_name(palm->advice)));
        json_object_set_new(result, "message", json_string(vg_advice_text(palm->advice)));
    }
    if (palm->located) {
        vg_point corners[4];
        vg_palm_corners(palm, corners);
        json_object_set_new(result, "hand", json_string(vg_side_name(palm->side)));
        json_object_set_new(result, "valleys",
                            points_json(palm->hand.valleys, 3, palm->method == VG_ROI_PAPER ? 2 : 1));
        json_object_set_new(result, "roi", points_json(corners, 4, 1));
    }
    return result;
}

/* Takes `png`. The pictures are biometric data, so only their owner may read them. */
static vg_status save(const char *path, GBytes *png) {
    g_autoptr(GBytes) owned = png;
    return vg_file_write(path, vg_span_of_bytes(owned), 0600);
}

static vg_status inspect(vg_cli *cli) {
    char *out = NULL, *roi_out = NULL, *preset = NULL;
    const GOptionEntry options[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "Draw the outline, valleys, ROI and veins here", "PNG"},
        {"roi-out", 0, 0, G_OPTION_ARG_FILENAME, &roi_out, "Write the 128x128 ROI here, if there is one",
         "PNG"},
        {"preset", 0, 0, G_OPTION_ARG_STRING, &preset, "The ROI method: default or paper", "NAME"},
        {0},
    };
    VG_TRY(vg_cli_parse(cli, options, 1, 1));
    bool paper = g_strcmp0(preset, "paper") == 0;
    if (preset && !paper && strcmp(preset, "default") != 0)
        return vg_cli_misuse(cli, "--preset is default or paper");

    g_auto(vg_image) frame = {0};
    VG_TRY(vg_image_read(cli->words[0], &frame));
    vg_palm palm;
    vg_palm_find(vg_image_view(&frame), paper ? VG_ROI_PAPER : VG_ROI_DEFAULT, &palm);
    if (out)
        VG_TRY(save(out, vg_inspection_picture(vg_image_view(&frame), &palm)));
    if (palm.advice != VG_ADVICE_NONE) {
        cli->exit = VG_EXIT_RETRY;
        vg_cli_print(cli, palm_json(&palm), "retry: %s", vg_advice_text(palm.advice));
        return vg_ok();
    }
    if (roi_out)
        VG_TRY(save(roi_out, vg_image_to_png(vg_roi_view(&palm.roi))));
    vg_cli_print(cli, palm_json(&palm), "%s hand, quality %.2f, ROI %.0f pixels wide",
                 vg_side_name(palm.side), palm.quality, VG_ROI_SIDE * vg_point_length(palm.place.across));
    return vg_ok();
}

const vg_command vg_commands_inspect[] = {
    {"inspect", "FILE [--out PNG]", "Show the hand, ROI and quality found in an image, or why there is none",
     inspect},
    {0},
};
