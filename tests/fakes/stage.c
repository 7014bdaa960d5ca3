#include "stage.h"

#include <stdio.h>
#include <string.h>

static bool read_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "re");
    bool read = file && fgets(line, size, file);
    if (file)
        fclose(file);
    return read;
}

bool stage_open(stage *set, const char *path) {
    char line[1024];
    if (!read_line(path, line, sizeof line))
        return false;
    static gint visits;
    *set = (stage){g_uri_parse_params(g_strchomp(line), -1, ";", G_URI_PARAMS_NONE, NULL)};
    set->scene = (vg_hand_scene){(uint64_t)stage_number(set, "person", 1),
                                 (uint64_t)g_atomic_int_add(&visits, 1) % 4,
                                 VG_SIDE_RIGHT,
                                 STAGE_WIDTH,
                                 STAGE_HEIGHT,
                                 .room_light = stage_number(set, "room", 0)};
    return true;
}

void stage_close(stage *set) {
    g_clear_pointer(&set->script, g_hash_table_unref);
    vg_canvas_clear(&set->hand);
}

double stage_number(const stage *set, const char *key, double otherwise) {
    const char *text = g_hash_table_lookup(set->script, key);
    return text ? g_ascii_strtod(text, NULL) : otherwise;
}

float stage_lamp(const stage *set) {
    const char *path = g_hash_table_lookup(set->script, "lamp");
    char line[32];
    return !path ? 1 : read_line(path, line, sizeof line) ? g_ascii_strtod(line, NULL) / 255 : 0;
}

vg_image stage_photograph(stage *set, float lamp, double exposure_us) {
    set->scene.dimming = 1 - lamp;
    set->scene.exposure = exposure_us / STAGE_EXPOSURE_US;
    set->scene.moment++;
    vg_image image = vg_hand_film(&set->scene, &set->hand);
    uint8_t curve[256];
    double gamma = stage_number(set, "gamma", 1);
    for (int level = 0; level < 256; level++)
        curve[level] = (uint8_t)lround(255 * pow(level / 255.0, gamma));
    for (int i = 0; gamma != 1 && i < image.width * image.height; i++)
        image.pixels[i] = curve[image.pixels[i]];
    return image;
}

void stage_pack(const vg_image *image, int bytes, int shift, size_t stride, uint8_t *buffer) {
    for (int y = 0; y < image->height; y++) {
        const uint8_t *row = image->pixels + y * image->width;
        uint8_t *packed = buffer + y * stride;
        if (bytes == 1)
            memcpy(packed, row, (size_t)image->width);
        for (int x = 0; bytes == 2 && x < image->width; x++) {
            int rubbish = x * 37 & 255,
                value = shift ? row[x] << shift | rubbish >> (8 - shift) : row[x] | rubbish << 8;
            packed[2 * x] = (uint8_t)value;
            packed[2 * x + 1] = (uint8_t)(value >> 8);
        }
    }
}
