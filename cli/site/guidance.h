/* Calls that capture from a camera. What the person should do goes to stderr. */
#pragma once

#include "cli/site/client.h"

/* Makes a unary call's request through its guided form, whose request has the type `guided`. `response`
 * points to a pointer to the unary response. */
VG_MUST_USE vg_status vg_call_guided(vg_client *client, const ProtobufCServiceDescriptor *service,
                                     const ProtobufCMessageDescriptor *guided, void *request,
                                     int wait_seconds, void *response);

/* Prints a decision for each hand, and calls again whenever the connection is lost. It returns only on a
 * fault that waiting will not cure. */
VG_MUST_USE vg_status vg_follow_device(vg_client *client, PbIdentifyRequest *request);
