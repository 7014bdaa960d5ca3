/* The capture service: frames from the configured cameras. */
#pragma once

#include "common/rpc/server.h"
#include "services/capture/reader.h"

extern const vg_service vg_capture_service;

/* Examines a reader as the service does, for a command that has opened it itself. */
void vg_reader_report(vg_reader *reader, vg_arena *arena, PbExamineResponse *out);
