#include "cli/site/download.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    FILE *file;
    const char *path;
    uint64_t size;
} sink;

static vg_status write_failure(const sink *into) {
    return vg_fail(VG_FAILED_PRECONDITION, "cannot write %s: %s", into->path, g_strerror(errno));
}

static vg_status write_piece(void *context, const void *response) {
    sink *into = context;
    const ProtobufCMessage *message = response;
    size_t count;
    const ProtobufCBinaryData *piece = vg_field_values(message, message->descriptor->fields, &count);
    into->size += piece->len;
    return piece->len && fwrite(piece->data, piece->len, 1, into->file) != 1 ? write_failure(into) : vg_ok();
}

static vg_status publish(const sink *into, const char *partial) {
    if (fflush(into->file) || fsync(fileno(into->file)) || rename(partial, into->path))
        return write_failure(into);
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
    if (partial && g_file_test(path, G_FILE_TEST_EXISTS))
        return vg_fail(VG_ALREADY_EXISTS, "%s exists already, and is never overwritten: choose another name",
                       path);
    int descriptor = partial ? g_mkstemp(partial) : -1;
    if (partial && (descriptor < 0 || !(into.file = fdopen(descriptor, "w"))))
        return write_failure(&into);
    vg_status status = vg_client_stream(client, service, request, write_piece, &into);
    *size = into.size;
    if (!partial)
        return fflush(stdout) ? write_failure(&into) : status;
    if (status.code == VG_OK)
        status = publish(&into, partial);
    fclose(into.file);
    if (status.code != VG_OK)
        remove(partial);
    return status;
}
