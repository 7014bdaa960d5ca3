#include "cli/site/download.h"

#include "cli/shell/output.h"
#include "common/base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    FILE *file;
    const char *path;
    uint64_t size;
    vg_waiting *waiting;
} sink;

static vg_status write_piece(void *context, const void *response) {
    sink *into = context;
    const ProtobufCMessage *message = response;
    size_t count;
    const ProtobufCBinaryData *piece = vg_field_values(message, message->descriptor->fields, &count);
    into->size += piece->len;
    if (into->waiting)
        vg_waiting_show_bytes(into->waiting, into->size);
    return piece->len && fwrite(piece->data, piece->len, 1, into->file) != 1
               ? vg_file_failure("write", into->path)
               : vg_ok();
}

static vg_status publish(const sink *into, const char *partial) {
    if (fflush(into->file) || fsync(fileno(into->file)) || rename(partial, into->path))
        return vg_file_failure("write", into->path);
    g_autofree char *parent = g_path_get_dirname(into->path);
    int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return vg_ok();
}

vg_status vg_client_download(vg_client *client, const ProtobufCServiceDescriptor *service, void *request,
                             const char *path, uint64_t *size) {
    sink into = {stdout, path};
    char *partial = strcmp(path, "-") ? vg_arena_printf(client->arena, "%s.partial-XXXXXX", path) : NULL;
    if (partial)
        VG_TRY(vg_output_check_new(path));
    int descriptor = partial ? g_mkstemp(partial) : -1;
    if (partial && (descriptor < 0 || !(into.file = fdopen(descriptor, "w"))))
        return vg_file_failure("write", path);
    /* On a terminal that also shows the contents, the two would be mixed. */
    g_autoptr(vg_waiting) waiting = into.waiting =
        partial || !isatty(STDOUT_FILENO) ? vg_waiting_start("Writing") : NULL;
    vg_status status = vg_client_stream(client, service, request, write_piece, &into);
    *size = into.size;
    if (!partial)
        return fflush(stdout) ? vg_file_failure("write", path) : status;
    if (status.code == VG_OK)
        status = publish(&into, partial);
    fclose(into.file);
    if (status.code != VG_OK)
        remove(partial);
    return status;
}
