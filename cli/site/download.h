/* Saving a streamed file. */
#pragma once

#include "cli/site/client.h"

/* Joins the first field of each response into a new file that only its owner can read. The file appears only
 * once the stream has ended well, and never replaces another. "-" is stdout. */
VG_MUST_USE vg_status vg_client_download(vg_client *client, const ProtobufCServiceDescriptor *service,
                                         void *request, const char *path, uint64_t *size);
