/* decode_image FILE...: writes each image as FILE.raw and prints its size, or prints why it was refused. */
#include "common/image/codec.h"

#include <stdio.h>

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        g_auto(vg_image) image = {0};
        vg_status status = vg_image_read(argv[i], &image);
        if (status.code != VG_OK) {
            printf("%s %s\n", vg_code_name(status.code), status.message);
            continue;
        }
        g_autofree char *path = g_strconcat(argv[i], ".raw", NULL);
        if (!g_file_set_contents_full(path, (const char *)image.pixels, (gssize)image.width * image.height,
                                      G_FILE_SET_CONTENTS_NONE, 0600, NULL))
            return 1;
        printf("OK %d %d\n", image.width, image.height);
    }
    return 0;
}
